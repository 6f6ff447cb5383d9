//! Brings up the class library: the first classes, the main thread, and the three phases of `java.lang.System`.

use basalt_runtime::ReferenceFields;

use crate::throwable::Reserves;
use crate::{Known, Local, Result, Thread};

#[derive(Debug, thiserror::Error)]
pub enum BootError {
    #[error("Error occurred during initialization of VM\n{0}")]
    Thrown(String),
    /// The class library has already printed what is wrong with the modules.
    #[error("the boot layer could not be created")]
    BootLayer,
}

impl Thread {
    /// Initializes the VM, and makes this its main thread. It is called once, before anything else.
    pub fn boot(&mut self) -> std::result::Result<(), BootError> {
        match self.scope(Thread::run_phases) {
            Ok(true) => Ok(()),
            Ok(false) => Err(BootError::BootLayer),
            Err(error) => Err(BootError::Thrown(self.describe(error))),
        }
    }

    fn run_phases(&mut self) -> Result<bool> {
        self.load_first_classes()?;
        let main_group = self.create_main_thread()?;
        for name in ["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"] {
            self.boot_class(name)?;
        }
        let reserves = Reserves::new(self, main_group)?;
        self.vm().reserves.get_or_init(|| reserves);

        self.call_static("java/lang/System", "initPhase1", "()V", &[])?;
        // Its initializer tells reflection that method handles are available.
        self.boot_class("java/lang/invoke/MethodHandleNatives")?;
        if self.call_static("java/lang/System", "initPhase2", "(ZZ)I", &[false.into(), false.into()])?.int() != 0 {
            return Ok(false);
        }
        self.call_static("java/lang/System", "initPhase3", "()V", &[])?;
        Ok(true)
    }

    fn load_first_classes(&mut self) -> Result<()> {
        let (vm, boot) = (self.vm(), self.vm().boot_loader());
        let class = self.load_class(boot, b"java/lang/Class")?;
        self.start_making_mirrors(class)?;
        let known = Known::load(self)?;
        let known = vm.known.get_or_init(|| known);

        let reference = self.load_class(boot, b"java/lang/ref/Reference")?;
        vm.runtime.set_reference_fields(ReferenceFields {
            referent: reference.field("referent")?.offset(),
            next: reference.field("next")?.offset(),
            discovered: reference.field("discovered")?.offset(),
        });

        for class in [known.string, known.class] {
            self.link(class)?;
        }
        self.initialize(known.string)?;
        self.boot_class("java/lang/System")?;
        self.initialize(known.class)?;

        let constants = self.boot_class("jdk/internal/misc/UnsafeConstants")?;
        constants.mirror(self).set(constants.offset_of("ADDRESS_SIZE0")?, size_of::<usize>() as i32);
        constants.mirror(self).set(constants.offset_of("PAGE_SIZE")?, basalt_runtime::os::mapping::page_bytes() as i32);
        Ok(())
    }

    /// Gives the main thread group.
    fn create_main_thread(&mut self) -> Result<Local> {
        let group = self.boot_class("java/lang/ThreadGroup")?;
        let system = self.construct(group, "()V", &[])?;
        let name = self.new_string("main")?;
        let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
        let main = self.construct(group, descriptor, &[system.into(), name.into()])?;
        self.initialize(self.known().thread)?;
        self.become_java_thread("main", Some(main), false)?;
        Ok(main)
    }
}
