// SPDX-License-Identifier: GPL-2.0
module go_runtime

go 1.19
