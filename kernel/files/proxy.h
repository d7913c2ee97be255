/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PROXY_H
#define _UNWIND_USER_PROXY_H

#include "converter.h"

struct uw_proxies;

struct uw_proxies *uw_proxies_new(const struct uw_source *source, struct uw_read_log *log);
int uw_proxies_install(struct uw_proxies *proxies);
enum uw_fault uw_proxies_collect(struct uw_proxies *proxies, struct uw_conversion *result);
void uw_proxies_drain(struct uw_proxies *proxies);
bool uw_proxies_park(struct uw_proxies *proxies);
bool uw_proxies_resume(struct uw_proxies *proxies, const struct uw_source *source,
		       struct uw_read_log *log);
void uw_proxies_put(struct uw_proxies *proxies);
void uw_proxies_exit(void);

#endif /* _UNWIND_USER_PROXY_H */
