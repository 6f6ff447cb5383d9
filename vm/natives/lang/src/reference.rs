//! `java.lang.ref`. The collector clears references and lists them; the class library's threads do the rest.

use basalt_core::{Local, Natives, Reference, Thread};

use crate::fields::CachedField;

const REFERENCE: &str = "java/lang/ref/Reference";

pub(crate) fn register(natives: &mut Natives) {
    for class in [REFERENCE, "java/lang/ref/PhantomReference"] {
        let [compared, cleared] = [(); 2].map(|()| CachedField::<Reference>::new(REFERENCE, "referent"));
        natives
            .class(class)
            .method("refersTo0", move |thread: &mut Thread, this: Local, object: Option<Local>| {
                let referent = compared.offset(thread)?;
                Ok(thread.get(this).get_ref(referent) == object.map(|object| thread.get(object)))
            })
            .method("clear0", move |thread: &mut Thread, this: Local| {
                let referent = cleared.offset(thread)?;
                thread.get(this).set_ref(thread, referent, None);
                Ok(())
            });
    }
    natives
        .class(REFERENCE)
        .method("hasReferencePendingList", |thread: &mut Thread| Ok(thread.has_pending_references()))
        .method("getAndClearReferencePendingList", |thread: &mut Thread| {
            Ok(thread.take_pending_references().map(|first| thread.local(first)))
        })
        .method("waitForReferencePendingList", |thread: &mut Thread| {
            thread.wait_for_pending_references();
            Ok(())
        });
    natives
        .class("java/lang/ref/Finalizer")
        .method("isFinalizationEnabled", |_: &mut Thread| Ok(true))
        // Only a flight recorder would listen.
        .method("reportComplete", |_: &mut Thread, _: Local| Ok(()));
}
