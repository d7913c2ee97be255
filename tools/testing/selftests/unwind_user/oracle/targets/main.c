// SPDX-License-Identifier: GPL-2.0
/* Usage: SUBJECT SCENE whole|marked */
#include <signal.h>
#include <string.h>

#include "scene.h"

static void on_interruption(int signal)
{
}

int main(int argc, char **argv)
{
	struct sigaction action = {
		.sa_handler = on_interruption,
		.sa_flags = SA_NODEFER | SA_ONSTACK | SA_RESTART,
	};
	const struct scene *scene = scenes;

	ensure(argc == 3 && !sigaction(INTERRUPTION, &action, NULL));
	while (strcmp(scene->name, argv[1]))
		ensure((++scene)->name);

	if (scene->prepare)
		scene->prepare();
	if (!strcmp(argv[2], "whole"))
		scene->play();
	else
		play_marked(scene->play);
	return 0;
}
