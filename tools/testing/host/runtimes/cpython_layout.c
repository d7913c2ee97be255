// SPDX-License-Identifier: GPL-2.0
/* The descriptor that a Python's own headers call for. It is compiled, and never run. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include <unwind_user/cpython.h>

#define THREAD(member)	offsetof(PyThreadState, member)
#define CODE(member)	offsetof(PyCodeObject, member)

__attribute__((__section__(".expected"))) const struct uw_cpython expected = {
	.interpreters = offsetof(_PyRuntimeState, interpreters.head),
	.interpreter_next = offsetof(PyInterpreterState, next),
	.thread[UW_PY_THREAD_NEXT] = THREAD(next),
	.thread[UW_PY_THREAD_PREV] = THREAD(prev),
	.thread[UW_PY_THREAD_ID] = THREAD(thread_id),
	.code[UW_PY_CODE_TYPE] = offsetof(PyObject, ob_type),
	.code[UW_PY_CODE_SIZE] = offsetof(PyVarObject, ob_size),
	.code[UW_PY_CODE_FILE] = CODE(co_filename),
	.code[UW_PY_CODE_FIRST_LINE] = CODE(co_firstlineno),
	.string = { offsetof(PyASCIIObject, length), offsetof(PyASCIIObject, state) },
	.type_name = offsetof(PyTypeObject, tp_name),
	.bytes_size = offsetof(PyVarObject, ob_size),
	.bytes_data = offsetof(PyBytesObject, ob_sval),
	.string_hash = offsetof(PyASCIIObject, hash),
	.ascii_data = sizeof(PyASCIIObject),
	.string_data = offsetof(PyUnicodeObject, data),

#if PY_MINOR_VERSION == 9
	.code[UW_PY_CODE_LINES] = CODE(co_lnotab),
	.frame_state = offsetof(PyFrameObject, f_executing),
#else
	.code[UW_PY_CODE_LINES] = CODE(co_linetable),
#endif
#if PY_MINOR_VERSION == 10
	.frame_state = offsetof(PyFrameObject, f_stackdepth) + sizeof(int) - 1,
#endif

#if PY_MINOR_VERSION <= 10
#define FRAME(member)	offsetof(PyFrameObject, member)
	.interpreter_threads = offsetof(PyInterpreterState, tstate_head),
	.thread[UW_PY_THREAD_TOP] = THREAD(frame),
	.frame = { FRAME(f_back), FRAME(f_code), FRAME(f_lasti), FRAME(f_gen) },
	.code[UW_PY_CODE_NAME] = CODE(co_name),
#else
#define FRAME(member)	offsetof(_PyInterpreterFrame, member)
	.interpreter_threads = offsetof(PyInterpreterState, threads.head),
	.code[UW_PY_CODE_NAME] = CODE(co_qualname),
	.code_bytecode = CODE(co_code_adaptive),
#endif

#if PY_MINOR_VERSION >= 13
	.thread[UW_PY_THREAD_TOP] = THREAD(current_frame),
	.frame = { FRAME(previous), FRAME(f_executable), FRAME(instr_ptr), FRAME(owner) },
#elif PY_MINOR_VERSION >= 11
	.thread[UW_PY_THREAD_TOP] = THREAD(cframe),
	.datastack = { THREAD(datastack_top), THREAD(datastack_limit) },
	.cframe = { offsetof(_PyCFrame, current_frame), offsetof(_PyCFrame, previous) },
#endif

#if PY_MINOR_VERSION == 12
	.frame = { FRAME(previous), FRAME(f_code), FRAME(prev_instr), FRAME(owner) },
#elif PY_MINOR_VERSION == 11
	.frame = { FRAME(previous), FRAME(f_code), FRAME(prev_instr), FRAME(is_entry) },
	.frame_state = offsetof(_PyInterpreterFrame, owner),
#endif

#ifdef Py_GIL_DISABLED
	.code_copies = CODE(co_tlbc),
	.frame_copy = FRAME(tlbc_index),
#elif PY_MINOR_VERSION >= 12
	.code_version = CODE(co_version),
	.interpreter_id = offsetof(PyInterpreterState, id),
#endif
};
