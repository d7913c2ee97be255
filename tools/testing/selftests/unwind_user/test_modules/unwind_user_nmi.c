// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for a PMU, which emulated x86 lacks. Writing a CPU's number to the parameter
 * "send" gives that CPU an NMI, whose handler fires the software event "emulation-faults"
 * with the interrupted registers. The sample's address is the interrupted instruction.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#include <asm/apic.h>
#include <asm/nmi.h>

static unsigned long perf_sw_event_address;
module_param(perf_sw_event_address, ulong, 0);
MODULE_PARM_DESC(perf_sw_event_address, "Address of the kernel's __perf_sw_event()");

static DEFINE_PER_CPU(bool, expected);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	typeof(__perf_sw_event) *fire = (void *)perf_sw_event_address;

	if (!this_cpu_read(expected))
		return NMI_DONE;

	fire(PERF_COUNT_SW_EMULATION_FAULTS, 1, regs, regs->ip);
	this_cpu_write(expected, false);
	return NMI_HANDLED;
}

static int send_nmi(const char *value, const struct kernel_param *param)
{
	unsigned int cpu;

	if (kstrtouint(value, 10, &cpu) || cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -EINVAL;

	/* The handler must see the flag. */
	smp_store_mb(per_cpu(expected, cpu), true);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	while (READ_ONCE(per_cpu(expected, cpu)))
		cond_resched();
	return 0;
}

static const struct kernel_param_ops send_ops = { .set = send_nmi };
module_param_cb(send, &send_ops, NULL, 0200);

static int __init sender_init(void)
{
	if (!perf_sw_event_address)
		return -EINVAL;
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
}
module_init(sender_init);

static void __exit sender_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(sender_exit);

MODULE_DESCRIPTION("Samples in NMIs, for the selftests of unwind_user");
MODULE_LICENSE("GPL");
