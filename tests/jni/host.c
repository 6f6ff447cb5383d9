// A C host that uses every group of JNI functions. It must print the same with HotSpot's library as with Basalt's.
// Its arguments are VM options.
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define STRING "Ljava/lang/String;"
#define MANY "(IJFBDJCLjava/lang/Object;DDDFDDDSJZ)" STRING
#define EACH_PRIMITIVE(X)                                                                               \
  X(Boolean, jboolean, z, "z", "Z", 1) X(Byte, jbyte, b, "b", "B", -100) X(Char, jchar, c, "c", "C", 60000) \
  X(Short, jshort, s, "s", "S", -30000) X(Int, jint, i, "i", "I", -7) X(Long, jlong, j, "j", "J", 5LL << 40) \
  X(Float, jfloat, f, "f", "F", 1.5f) X(Double, jdouble, d, "d", "D", -2.25)

static JavaVM *vm;
static jclass subject;

static void show(JNIEnv *env, const char *label, jobject object) {
  jmethodID to_string = JNI(GetMethodID, JNI(FindClass, "java/lang/Object"), "toString", "()" STRING);
  jstring string = JNI(CallObjectMethod, object, to_string);
  const char *text = JNI(GetStringUTFChars, string, NULL);
  printf("%s: %s\n", label, text);
  JNI(ReleaseStringUTFChars, string, text);
}

static void show_thrown(JNIEnv *env, const char *label) {
  jthrowable thrown = JNI(ExceptionOccurred);
  JNI(ExceptionClear);
  if (thrown) show(env, label, JNI(GetObjectClass, thrown));
  else printf("%s: nothing thrown\n", label);
}

static jobject call_static(JNIEnv *env, const char *name, const char *descriptor, ...) {
  va_list arguments;
  va_start(arguments, descriptor);
  jobject result = JNI(CallStaticObjectMethodV, subject, JNI(GetStaticMethodID, subject, name, descriptor), arguments);
  va_end(arguments);
  return result;
}

static void classes(JNIEnv *env, jobject object) {
  jclass parent = JNI(GetSuperclass, subject);
  printf("version %x, relations %d %d %d %d %d\n", JNI(GetVersion), JNI(IsAssignableFrom, subject, parent),
         JNI(IsAssignableFrom, parent, subject), JNI(IsInstanceOf, object, parent), JNI(IsInstanceOf, NULL, parent),
         JNI(IsVirtualThread, object));
  show(env, "module", JNI(GetModule, JNI(FindClass, "[Ljava/lang/String;")));
  jbyteArray file = call_static(env, "bytesOfParent", "()[B");
  jbyte *bytes = JNI(GetByteArrayElements, file, NULL);
  jobject loader = call_static(env, "newLoader", "()Ljava/lang/ClassLoader;");
  jclass twin = JNI(DefineClass, "Parent", loader, bytes, JNI(GetArrayLength, file));
  JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
  show(env, JNI(IsSameObject, twin, parent) ? "same" : "twin", twin);

  jmethodID who = JNI(GetMethodID, parent, "who", "()" STRING);
  jobject method = JNI(ToReflectedMethod, parent, who, JNI_FALSE);
  jobject field = JNI(ToReflectedField, subject, JNI(GetFieldID, subject, "i", "I"), JNI_FALSE);
  show(env, "method", method);
  show(env, "field", field);
  printf("by reflection %d\n", JNI(GetIntField, object, JNI(FromReflectedField, field)));
  show(env, "virtual", JNI(CallObjectMethod, object, JNI(FromReflectedMethod, method)));
  show(env, "nonvirtual", JNI(CallNonvirtualObjectMethod, object, parent, who));
  show(env, "allocated", JNI(CallObjectMethod, JNI(AllocObject, subject), who));
}

static void primitives(JNIEnv *env, jobject object) {
#define X(Type, type, member, name, letter, value)                                                           \
  {                                                                                                          \
    jmethodID method = JNI(GetMethodID, subject, name, "(" letter ")" letter);                               \
    jmethodID shared = JNI(GetStaticMethodID, subject, letter, "(" letter ")" letter);                       \
    jfieldID field = JNI(GetFieldID, subject, name, letter);                                                 \
    jfieldID global = JNI(GetStaticFieldID, subject, letter, letter);                                        \
    jvalue argument = {.member = value};                                                                     \
    JNI(Set##Type##Field, object, field, value);                                                             \
    JNI(SetStatic##Type##Field, subject, global, value);                                                     \
    type##Array array = JNI(New##Type##Array, 3);                                                            \
    type part[2] = {value, 0}, *all = JNI(Get##Type##ArrayElements, array, NULL);                            \
    all[0] = 1;                                                                                              \
    JNI(Release##Type##ArrayElements, array, all, 0);                                                        \
    JNI(Set##Type##ArrayRegion, array, 1, 1, part);                                                          \
    JNI(Get##Type##ArrayRegion, array, 0, 2, part);                                                          \
    double seen[] = {JNI(Call##Type##Method, object, method, (type)value),                                   \
                     JNI(Call##Type##MethodA, object, method, &argument),                                    \
                     JNI(CallNonvirtual##Type##Method, object, subject, method, (type)value),                \
                     JNI(CallNonvirtual##Type##MethodA, object, subject, method, &argument),                 \
                     JNI(CallStatic##Type##Method, subject, shared, (type)value),                            \
                     JNI(CallStatic##Type##MethodA, subject, shared, &argument),                             \
                     JNI(Get##Type##Field, object, field),                                                   \
                     JNI(GetStatic##Type##Field, subject, global), part[0], part[1]};                        \
    for (size_t index = 0; index < sizeof seen / sizeof *seen; index++) printf("%.2f ", seen[index]);        \
    puts(#type);                                                                                             \
  }
  EACH_PRIMITIVE(X)
  jstring text = JNI(NewStringUTF, "8");
#define ARGUMENTS 1, 2LL << 40, 3.5f, -4, 5.5, 6LL, 7, text, 9., 10., 11., 12.f, 13., 14., 15., -16, -17LL, 1
  show(env, "...", JNI(CallStaticObjectMethod, subject, JNI(GetStaticMethodID, subject, "many", MANY), ARGUMENTS));
  show(env, "va_list", call_static(env, "many", MANY, ARGUMENTS));
}

static void strings_and_arrays(JNIEnv *env) {
  jchar units[] = {'a', 0, 0xe9, 0xd83d, 0xde00}, unit;
  jstring string = JNI(NewString, units, 5);
  char bytes[8] = {0};
  JNI(GetStringRegion, string, 2, 1, &unit);
  JNI(GetStringUTFRegion, string, 1, 2, bytes);
  printf("lengths %d %d, regions %x %hhx %hhx\n", JNI(GetStringLength, string), JNI(GetStringUTFLength, string), unit,
         bytes[0], bytes[3]);
  const jchar *chars = JNI(GetStringChars, string, NULL), *critical = JNI(GetStringCritical, string, NULL);
  printf("units %x %x\n", chars[3], critical[4]);
  JNI(ReleaseStringCritical, string, critical);
  JNI(ReleaseStringChars, string, chars);
  JNI(GetStringRegion, string, 4, 2, units);
  show_thrown(env, "past a string");

  jobjectArray strings = JNI(NewObjectArray, 2, JNI(GetObjectClass, string), string);
  JNI(SetObjectArrayElement, strings, 1, JNI(NewStringUTF, "second"));
  show(env, "element", JNI(GetObjectArrayElement, strings, 1));
  JNI(SetObjectArrayElement, strings, 0, strings);
  show_thrown(env, "wrong element");
  JNI(GetObjectArrayElement, strings, 2);
  show_thrown(env, "past an array");

  jlongArray longs = JNI(NewLongArray, 2);
  jlong last, *raw = JNI(GetPrimitiveArrayCritical, longs, NULL);
  raw[1] = 99;
  JNI(ReleasePrimitiveArrayCritical, longs, raw, 0);
  JNI(GetLongArrayRegion, longs, 1, 1, &last);
  jobject buffer = JNI(NewDirectByteBuffer, bytes, 7);
  JNI(CallStaticVoidMethod, subject, JNI(GetStaticMethodID, subject, "fill", "(Ljava/nio/ByteBuffer;)V"), buffer);
  printf("%d %s %d %d %d\n", (int)last, bytes, JNI(GetDirectBufferAddress, buffer) == bytes,
         (int)JNI(GetDirectBufferCapacity, buffer), (int)JNI(GetDirectBufferCapacity, longs));
}

static void references(JNIEnv *env) {
  JNI(PushLocalFrame, 4);
  jweak lost = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
  jobject kept = JNI(PopLocalFrame, JNI(NewStringUTF, "kept"));
  jweak held = JNI(NewWeakGlobalRef, kept);
  // Far more than the heap holds, unless deleted references let go.
  for (int round = 0; round < 200; round++) JNI(DeleteLocalRef, JNI(NewByteArray, 1 << 20));
  jclass system = JNI(FindClass, "java/lang/System");
  JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
  printf("kinds %d %d %d, cleared %d %d, room %d\n", JNI(GetObjectRefType, kept), JNI(GetObjectRefType, subject),
         JNI(GetObjectRefType, held), JNI(IsSameObject, lost, NULL), JNI(IsSameObject, held, NULL),
         JNI(EnsureLocalCapacity, 100));
  jfieldID field = JNI(GetStaticFieldID, subject, "L", "Ljava/lang/Object;");
  JNI(SetStaticObjectField, subject, field, JNI(NewLocalRef, held));
  show(env, "after a collection", JNI(GetStaticObjectField, subject, field));
  JNI(DeleteWeakGlobalRef, lost);
  JNI(DeleteWeakGlobalRef, held);
  printf("monitor %d", JNI(MonitorEnter, kept));
  printf(" %d", JNI(MonitorExit, kept));
  printf(" %d\n", JNI(MonitorExit, kept));
  show_thrown(env, "not the owner");
}

static void exceptions(JNIEnv *env) {
  JNI(FindClass, "no/Such");
  jthrowable missing = JNI(ExceptionOccurred);
  printf("pending %d\n", JNI(ExceptionCheck));
  JNI(ExceptionClear);
  JNI(Throw, missing);
  show_thrown(env, "class");
  JNI(GetStaticMethodID, subject, "who", "()" STRING);
  show_thrown(env, "method");
  JNI(GetFieldID, subject, "i", "J");
  show_thrown(env, "field");
  JNI(AllocObject, JNI(FindClass, "java/lang/Number"));
  show_thrown(env, "abstract");
}

static jstring many_in_c(JNIEnv *env, jclass class, jint a, jlong b, jfloat c, jbyte d, jdouble e, jlong f, jchar g,
                         jobject h, jdouble i, jdouble j, jdouble k, jfloat l, jdouble m, jdouble n, jdouble o,
                         jshort p, jlong q, jboolean r) {
  jmethodID many = JNI(GetStaticMethodID, class, "many", MANY);
  return JNI(CallStaticObjectMethod, class, many, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
}

static jfloat scaled(JNIEnv *env, jobject this, jfloat factor) {
  return factor * JNI(GetIntField, this, JNI(GetFieldID, subject, "i", "I"));
}

JNIEXPORT void Java_Subject_fail(JNIEnv *env, jclass class, jstring message) {
  (void)class;
  const char *text = JNI(GetStringUTFChars, message, NULL);
  JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalStateException"), text);
  JNI(ReleaseStringUTFChars, message, text);
}

JNIEXPORT jint Java_Subject_linked_1in__I(JNIEnv *env, jclass class, jint x) {
  return x + JNI(IsSameObject, class, subject);
}

JNIEXPORT jint Java_Subject_linked_1in___3Ljava_lang_String_2(JNIEnv *env, jclass class, jobjectArray x) {
  (void)class;
  return JNI(GetArrayLength, x);
}

JNIEXPORT jint JNI_OnLoad_subject(JavaVM *loading, void *reserved) {
  (void)reserved;
  JNIEnv *env;
  (*loading)->GetEnv(loading, (void **)&env, JNI_VERSION_1_8);
  JNINativeMethod methods[] = {{"manyInC", MANY, many_in_c}, {"scaled", "(F)F", scaled}};
  printf("registered %d\n", JNI(RegisterNatives, JNI(FindClass, "Subject"), methods, 2));
  return JNI_VERSION_1_8;
}

static void *visit(void *daemon) {
  JNIEnv *env;
  JavaVMAttachArgs settings = {JNI_VERSION_1_8, "visitor", NULL};
  printf("before attaching %d\n", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
  (daemon ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **)&env, &settings);
  show(env, "thread", call_static(env, "threadName", "()" STRING));
  printf("detached %d\n", (*vm)->DetachCurrentThread(vm));
  return NULL;
}

static void threads(JNIEnv *env) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  for (int daemon = 0; daemon < 2; daemon++) {
    pthread_t thread;
    pthread_create(&thread, &attributes, visit, daemon ? env : NULL);
    pthread_join(thread, NULL);
  }
  JavaVM *own, *listed;
  jsize count;
  JNI(GetJavaVM, &own);
  JNI_GetCreatedJavaVMs(&listed, 1, &count);
  printf("VMs %d %d\n", count, own == vm && listed == vm);
}

int main(int argc, char **argv) {
  setbuf(stdout, NULL);
  JavaVMOption options[argc];
  for (int index = 1; index < argc; index++) options[index - 1].optionString = argv[index];
  JavaVMInitArgs settings = {JNI_VERSION_21, argc - 1, options, JNI_FALSE};
  JNIEnv *env;
  if (JNI_CreateJavaVM(&vm, (void **)&env, &settings) != JNI_OK) return EXIT_FAILURE;
  subject = JNI(NewGlobalRef, JNI(FindClass, "Subject"));
  jobject object = JNI(NewObject, subject, JNI(GetMethodID, subject, "<init>", "(ID)V"), 6, 0.5);

  classes(env, object);
  primitives(env, object);
  strings_and_arrays(env);
  references(env);
  exceptions(env);
  show(env, "natives", call_static(env, "callNatives", "()" STRING));
  JNI(UnregisterNatives, subject);
  JNI(CallFloatMethod, object, JNI(GetMethodID, subject, "scaled", "(F)F"), 1.f);
  show_thrown(env, "unregistered");
  threads(env);

  JNI(CallStaticVoidMethod, subject, JNI(GetStaticMethodID, subject, "onExit", "()V"));
  JNI(DeleteGlobalRef, subject);
  printf("destroyed %d\n", (*vm)->DestroyJavaVM(vm));
  return EXIT_SUCCESS;
}
