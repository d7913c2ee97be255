#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sframe-profile names functions from the very file that ran, wherever that is by the end.

. ./folded.sh

build_id=$(readelf -n "$profiled" | sed -n 's/.*Build ID: //p')
# Enough to outweigh the start of a program, which takes long under lockdep.
mapfile -t BURNS < <(seq "$SLOWDOWN" | sed 's/.*/burn/')

is_named() {
	has_share "${1-50}" 100 "$TO_MAIN;first_caller;burn;"
}

split_off_debug_file() {
	objcopy --only-keep-debug "$profiled" program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug "$profiled" program
}

# Its root is a file system of its own, which is gone before the recording ends.
container_that_has_ended() {
	enter_empty_directory
	split_off_debug_file
	mkdir root
	# shellcheck disable=SC2016 # It is for that shell.
	profile -F 100 -- unshare --mount --pid --fork sh -ec '
		mount -t tmpfs none root
		install -D program root/bin/true
		install -D program.debug "root/usr/lib/debug/.build-id/$0/$1.debug"
		exec chroot root /bin/true $2' "${build_id:0:2}" "${build_id:2}" "${BURNS[*]}"
	is_named 20
}

# Usage: deleted_and_replaced PROGRAM
deleted_and_replaced() {
	enter_empty_directory
	cp "$here/$1" program
	objcopy --redefine-sym burn=impostor --remove-section=.note.gnu.build-id program other
	./program unlink gone burn again &
	trap 'kill $!' EXIT
	eventually test -e gone
	mv other program
	profile -F 100 -d 1 -p $!
	has_share 80 100 '_caller;burn;'
}

changed_file_gives_no_names() {
	enter_empty_directory
	cp "$profiled" program
	perf_record --call-graph sframe -e cpu-clock:u -F 100 -- ./program burn
	objcopy --remove-section=.note.gnu.build-id "$profiled" program
	profile -i "$scratch/data"
	has_share 90 100 '^program;[program];[program];'
	(($(weight ';burn;') == 0))
	grep -q 'Next: program was not found, or has changed' log
}

debug_link_and_debuginfod() {
	enter_empty_directory
	split_off_debug_file
	profile -F 100 -o out.data -- ./program "${BURNS[@]}"
	is_named

	install -D program.debug "served/buildid/$build_id/debuginfo"
	install -D program "served/buildid/$build_id/executable"
	rm program.debug
	profile -i out.data
	has_share 90 100 '^program;[program];[program];'
	grep -q 'Next: for names, install the debug file of program' log

	rm program
	python3 -m http.server --bind 127.0.0.1 --directory served 8002 &>/dev/null &
	trap 'kill $!' EXIT
	eventually curl -so /dev/null http://127.0.0.1:8002/
	DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:8002 profile -i out.data
	is_named
}

debug_link_is_checked() {
	enter_empty_directory
	profiled=$here/profiled_no_id split_off_debug_file
	chown tester program program.debug
	profile -F 100 -- ./program burn
	is_named

	echo >>program.debug
	profile -F 100 -- ./program burn
	(($(weight ';burn;') == 0))

	rm program.debug
	mkfifo program.debug
	timeout -k 1 100 sframe-profile -F 100 -o out.folded -- ./program burn
	has_share 50 100 '^program;[program];[program];'
}

# The forgery has the same path and build ID, and is mapped first.
another_user_cannot_rename() {
	chmod 755 "$scratch"
	enter_empty_directory
	chmod 755 .
	cp "$profiled" program
	objcopy --redefine-sym burn=forged program forgery
	profile -F 100 -- sh -ec "unshare --mount sh -c 'mount --bind forgery program &&
		exec setpriv --reuid tester ./program burn'; ./program burn"
	has_share 15 60 ';burn;'
	has_share 15 60 ';forged;'
}

inlined_frames_on_request() {
	local line

	enter_empty_directory
	profile -F 100 --inline -o out.pb.gz -- "$profiled" burn
	has_share 50 100 "$TO_MAIN;first_caller;burn;outer_inline;inner_inline;"

	line=$(grep -n 'burn(600' "$here/profiled.c" | cut -d : -f 1)
	fold_pprof out.pb.gz -lines >pprof.folded
	grep -q "first_caller [^;]*profiled.c:$line;burn " pprof.folded
}

names_are_demangled() {
	enter_empty_directory
	objcopy --redefine-sym first_caller=_ZN5shelf3BoxIiE4openEv \
		--redefine-sym second_caller=_RNvCs1234_5crate4work "$profiled" program
	profile -F 100 -- ./program "${BURNS[@]}"
	has_share 50 90 ';main;shelf::Box<int>::open();burn;'
	has_share 10 40 ';main;crate::work;burn;'
}

kernel_and_libraries() {
	enter_empty_directory
	sysctl -q kernel.kptr_restrict=0
	trap 'sysctl -q kernel.kptr_restrict=2' EXIT
	profile -F 100 -- dd if=/dev/urandom of=/dev/null bs=1M count=100
	grep -Eq '^dd;\[dd\];__libc_start_main;__libc_start_call_main;.*;read;.*;ksys_read;' out.folded
	has_share 50 100 ';vfs_read;'
}

hostile_names_stay_text() {
	local task=$'\t1 x\n<a>;\xff\\\' 7' main=$'</title><script>&"\\\');x(\'\x01\xff'

	enter_empty_directory
	objcopy --redefine-sym "main=$main" --redefine-sym first_caller=$'two\n\nlines' \
		--redefine-sym second_caller="$(printf 'é%.0s' {1..200})" \
		--redefine-sym burn='ends in 1000' "$profiled" "$task"
	profile -F 100 -o out.svg -o out.pb.gz -- "./$task" burn
	has_share 95 100 $'^%091 x%0A<a>%3B\\xff\\\'%207;'
	has_share 50 90 $';</title><script>&"\\\')%3Bx(\'%01\\xff;two%0A%0Alines;ends in%201000;'

	python3 -B "$here/list_boxes.py" out.svg >boxes
	grep -qF $' </title><script>&"\\\');x(\'%01\\xff' boxes
	grep -q ' ends in 1000$' boxes
	grep -q " $(printf 'é%.0s' {1..200})$" boxes

	"$here/pprof" -raw -symbolize=none out.pb.gz >raw
	grep -qF $'</title><script>&"\\\');x(\'\x01\\xff' raw
}

user_profiles_own_deleted_program() {
	local paranoid

	paranoid=$(sysctl -n kernel.perf_event_paranoid)
	# shellcheck disable=SC2064 # It is known now.
	trap "sysctl -q kernel.perf_event_paranoid=$paranoid" EXIT
	sysctl -q kernel.perf_event_paranoid=2
	chmod 755 "$scratch"
	enter_empty_directory
	cp "$profiled" program
	chown tester .
	runuser -u tester -- /usr/local/bin/sframe-profile -F 100 -o out.folded ./program unlink burn
	is_named
}

run_cases container_that_has_ended 'deleted_and_replaced profiled' \
	'deleted_and_replaced profiled_no_id' changed_file_gives_no_names \
	debug_link_and_debuginfod debug_link_is_checked another_user_cannot_rename \
	inlined_frames_on_request names_are_demangled \
	kernel_and_libraries hostile_names_stay_text user_profiles_own_deleted_program
