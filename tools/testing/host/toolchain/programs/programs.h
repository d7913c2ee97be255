/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _HOST_PROGRAMS_H
#define _HOST_PROGRAMS_H

long run_frames(void);
void run_flexible(void);

#endif /* _HOST_PROGRAMS_H */
