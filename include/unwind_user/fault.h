/* SPDX-License-Identifier: GPL-2.0 */
/* Every reason to refuse a section, a file or a request. */
#ifndef _UNWIND_USER_FAULT_H
#define _UNWIND_USER_FAULT_H

#include <unwind_user/port.h>

/* The names are those of the counters that users read: do not rename. */
#define UW_FOR_EACH_FAULT(F)									\
	F(TRUNCATED, truncated, ENODATA, "the section is shorter than its header says")		\
	F(MAGIC, bad_magic, ENOEXEC, "not an SFrame section")					\
	F(VERSION, bad_version, EPROTONOSUPPORT, "unknown SFrame version")			\
	F(ABI, bad_abi, EMEDIUMTYPE, "made for another architecture")				\
	F(HEADER, bad_header, EBADMSG, "the SFrame header contradicts itself")			\
	F(FUNCTION, bad_function, EBADMSG, "malformed function descriptor")			\
	F(ROW, bad_row, EBADMSG, "malformed row")						\
	F(OVERLAP, overlap, EBADMSG, "two functions overlap")					\
	F(OUTSIDE, outside_range, ERANGE, "a function lies outside the code range")		\
	F(TOO_BIG, too_big, E2BIG, "past the size limit for one table")				\
	F(NO_MEMORY, no_memory, ENOMEM, "out of memory")					\
	F(QUOTA, quota, ENOSPC, "past the limit on sections or their memory")			\
	F(ARGUMENT, bad_argument, EINVAL, "invalid prctl argument")				\
	F(ARGUMENT_SIZE, bad_argument_size, E2BIG, "prctl argument from a later release")	\
	F(ADDRESS, bad_address, EFAULT, "unreadable address")					\
	F(EXISTS, exists, EEXIST, "the code range has a section already")			\
	F(NOT_FOUND, not_found, ENOENT, "the code range has no section")			\
	F(NOT_ELF, not_elf, ENOEXEC, "not an ELF file of this architecture")			\
	F(BAD_ELF, bad_elf, ENOEXEC, "malformed ELF headers")					\
	F(READ, read_error, EIO, "the file could not be read")					\
	F(READ_TIMEOUT, read_timeout, ETIMEDOUT, "the file system did not answer in time")	\
	F(CHANGED, file_changed, ESTALE, "the file changed while it was read")			\
	F(BUSY, busy, EBUSY, "too many files wait for a table, or the system is suspending")	\
	F(CONVERTER_MISSING, converter_missing, ENOENT, "the converter could not be started")	\
	F(CONVERTER_FAILED, converter_failed, EIO, "the converter gave up")			\
	F(CONVERTER_CRASHED, converter_crashed, EIO, "the converter ended without a result")	\
	F(CONVERTER_TIMEOUT, converter_timeout, ETIMEDOUT, "the converter took too long")	\
	F(CONVERTER_RUBBISH, converter_rubbish, EBADMSG, "the converter's output is malformed")

#define UW_FAULT_ENUMERATOR(id, name, error, text) UW_FAULT_##id,

enum uw_fault {
	UW_OK,
	UW_FOR_EACH_FAULT(UW_FAULT_ENUMERATOR)
	UW_NR_FAULTS
};

struct uw_fault_info {
	const char *name;
	const char *text;
	int error;		/* a negative errno */
};

extern const struct uw_fault_info uw_faults[UW_NR_FAULTS];

#endif /* _UNWIND_USER_FAULT_H */
