// SPDX-License-Identifier: GPL-2.0
/* Mixed.down(), which calls Mixed.up() now and then, since that is slow. */
#include <jni.h>

jlong Java_Mixed_down(const struct JNINativeInterface_ **env, jclass class, jlong x)
{
	static jmethodID up;

	if (!up)
		up = (*env)->GetStaticMethodID(env, class, "up", "(J)J");
	return x % 4 ? x : (*env)->CallStaticLongMethod(env, class, up, x) + 1;
}
