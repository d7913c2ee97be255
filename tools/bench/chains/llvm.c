// SPDX-License-Identifier: GPL-2.0
/* Functions without frame pointers that LLVM compiles into anonymous memory. */
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <stdbool.h>

#include "chains.h"

static const char source[] =
	"define i64 @fib(i64 %n) noinline {\n"
	"  %small = icmp slt i64 %n, 2\n"
	"  br i1 %small, label %done, label %more\n"
	"done:\n"
	"  ret i64 %n\n"
	"more:\n"
	"  %n1 = sub i64 %n, 1\n"
	"  %n2 = sub i64 %n, 2\n"
	"  %a = call i64 @fib(i64 %n1)\n"
	"  %b = call i64 @fib(i64 %n2)\n"
	"  %sum = add i64 %a, %b\n"
	"  ret i64 %sum\n"
	"}\n";

static long (*fib)(long n);

void set_up(void)
{
	LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(source, sizeof(source) - 1,
									 "source", true);
	LLVMExecutionEngineRef engine;
	LLVMModuleRef module;
	char *error;

	LLVMLinkInMCJIT();
	LLVMInitializeNativeTarget();
	LLVMInitializeNativeAsmPrinter();
	if (LLVMParseIRInContext(LLVMGetGlobalContext(), text, &module, &error) ||
	    LLVMCreateJITCompilerForModule(&engine, module, 2, &error))
		errx(1, "%s", error);
	fib = (long (*)(long))LLVMGetFunctionAddress(engine, "fib");
}

void work(void)
{
	if (fib(20) != 6765)
		errx(1, "an unexpected result");
}
