/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACLE_FRAMES_H
#define ORACLE_FRAMES_H

/* Goes through each shape of frame that a compiler makes. It needs no library. */
void play_frames(void);

#endif /* ORACLE_FRAMES_H */
