// SPDX-License-Identifier: GPL-2.0
/* As little as the converter takes for CPython 3.11 or 3.13, to be spoilt or fuzzed. */
#ifndef LEVEL
#define LEVEL		0xf0
#endif
#ifndef CODE_SIZE
#define CODE_SIZE	(MINOR == 11 ? 184 : 200)
#endif
#ifndef FREE
#define FREE		0
#endif
#define VERSION		(3 << 24 | MINOR << 16 | 1 << 8 | LEVEL)

#if MINOR >= 11
const unsigned long Py_Version = VERSION;
#endif
#ifdef DEBUG
int _Py_NegativeRefcount;
#endif

unsigned long long _PyRuntime[96] = {
	0x7970677562656478, VERSION, FREE, [43] = 200, [47] = 24, [66] = 32, [68] = 32,
	[69] = 16, [70] = 40,
};

unsigned long PyCode_Type[] = { [4] = CODE_SIZE };
unsigned long PyFrame_Type[] = { [4] = 120 };
unsigned long PyBytes_Type[] = { [4] = 33 };
unsigned long PyUnicode_Type[] = { [4] = MINOR == 11 ? 80 : 64 };

__attribute__((__cold__)) int PyEval_EvalFrameEx(void)
{
	return _PyRuntime[3]++;
}

int _PyEval_EvalFrameDefault(int (*next)(void))
{
	int sum = 0;

	while (next()) {
		if (next())
			sum += PyEval_EvalFrameEx() * next();
	}
	return sum;
}
