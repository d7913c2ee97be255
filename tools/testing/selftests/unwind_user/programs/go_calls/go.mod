// SPDX-License-Identifier: GPL-2.0
module go_calls

go 1.19
