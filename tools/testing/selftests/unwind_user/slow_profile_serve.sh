#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sframe-profile --serve, with the capabilities of its systemd unit, and its real clients.

. ./folded.sh

UNIT=/usr/local/lib/systemd/system/sframe-profile.service
TOKEN_FILE=/var/lib/sframe-profile/token
URL=http://127.0.0.1:7071
CONTAINER=$(printf 'c0ffee%02d' {1..8})
GROUP=/sys/fs/cgroup/docker-$CONTAINER.scope

start_server() {
	local capabilities command

	capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' $UNIT | xargs | sed 's/CAP_/+/g')
	read -ra command < <(sed -n 's/^ExecStart=//p' $UNIT)
	setpriv --no-new-privs --bounding-set "-all,$(tr 'A-Z ' 'a-z,' <<<"$capabilities")" \
		"${command[@]}" --max-requests 2 &>"$scratch/server.log" &
	server=$!
	eventually grep -qs listening "$scratch/server.log"
	token=$(<$TOKEN_FILE)
}

stop_server() {
	kill "$server" 2>/dev/null
	rm -r "${TOKEN_FILE%/*}"
	clean_up
}

# Usage: status_of PATH [OPTION OF CURL]...
status_of() {
	curl -s -o body -w '%{http_code}' "${@:2}" "$URL$1"
}

get() {
	status_of "$@" -H "Authorization: Bearer $token"
}

only_the_token_admits() {
	local path

	enter_empty_directory
	for path in /metrics '/debug/pprof/profile?seconds=1' /; do
		[[ $(status_of "$path") == 401 ]]
		[[ $(status_of "$path" -H "Authorization: Bearer ${token%?}") == 401 ]]
		[[ $(status_of "$path" -H $'Authorization: Basic \xff') == 40[01] ]]
		[[ $(status_of "$path" -u "$token:") == 401 ]]
	done
	[[ $(get /metrics) == 200 ]]
	fails_with '*Permission denied' runuser -u tester cat $TOKEN_FILE
	[[ $(awk '$2 ~ /:1B9F$/ && $4 == "0A" { print $2 }' /proc/net/tcp*) == 0100007F:1B9F ]]

	install -m 644 $TOKEN_FILE readable
	fails_with '*other users can read*' sframe-profile --serve --token-file readable
	install -m 600 /dev/null empty
	fails_with '*at least 16*' sframe-profile --serve --token-file empty
}

go_tool_pprof_gets_the_machine() {
	local pid

	enter_empty_directory
	mkdir "$GROUP"
	"$profiled" burn again &
	pid=$!
	# shellcheck disable=SC2064 # It is known now.
	trap "kill $pid; wait; rmdir $GROUP" EXIT
	echo $pid >"$GROUP/cgroup.procs"

	PPROF_TMPDIR=$PWD "$here/pprof" -proto -symbolize=none -timeout 120 -output got.pb.gz \
		"http://pprof:$token@${URL#*//}/debug/pprof/profile?seconds=3"
	"$here/pprof" -raw -symbolize=none got.pb.gz >raw
	grep -qx 'Duration: 3s' raw
	for label in process=profiled "pid=^$pid$" "container=^$CONTAINER$" "cgroup=^/${GROUP##*/}$"; do
		fold_pprof got.pb.gz -tagfocus "$label" >out.folded
		within 100 300 "$(weight)"
		has_share 90 100 "^$TO_MAIN;"
	done
}

requests_are_bounded_and_share_a_recording() {
	local first second

	enter_empty_directory
	[[ $(get '/debug/pprof/profile?seconds=301') == 400 ]]

	"$profiled" burn again &
	# shellcheck disable=SC2064 # It is known now.
	trap "kill $!" EXIT
	curl -s -u ":$token" "$URL/debug/pprof/profile?seconds=300" &
	first=$!
	curl -sf -u ":$token" -o long.pb.gz "$URL/debug/pprof/profile?seconds=10" &
	second=$!
	sleep 2
	[[ $(get '/debug/pprof/profile?seconds=1') == 429 ]]
	(($(pgrep -cf 'perf record') == 1))

	# A client that leaves frees its place.
	kill $first
	sleep 2
	[[ $(get '/debug/pprof/profile?seconds=1') == 200 ]]
	fold_pprof body -tagfocus process=profiled >out.folded
	within 30 101 "$(weight)"
	wait $second
	fold_pprof long.pb.gz -tagfocus process=profiled >out.folded
	within 450 1000 "$(weight)"
}

# Usage: query EXPRESSION
query() {
	curl -sf --data-urlencode "query=$1" http://127.0.0.1:9090/api/v1/query |
		sed -n 's/.*"value":\[[0-9.]*,"\([^"]*\)"\].*/\1/p' | grep .
}

prometheus_scrapes_as_the_manual_says() {
	local before

	enter_empty_directory
	before=$(sed -n 's/^end.root //p' /proc/unwind_user/stats)
	install -Dm 400 $TOKEN_FILE /etc/prometheus/sframe-profile.token
	printf 'global:\n  scrape_interval: 2s\n' | cat - "$here/manual/examples/prometheus.yml" >config
	prometheus --config.file=config --storage.tsdb.path=db --web.listen-address=127.0.0.1:9090 \
		&>log &
	trap 'kill -KILL $!' EXIT
	eventually query unwind_user_loaded
	[[ $(query 'up{job="sframe-profile"}') == 1 ]]
	within "$before" "$(sed -n 's/^end.root //p' /proc/unwind_user/stats)" \
		"$(query 'unwind_user_walk_ends_total{reason="root"}')"
	((before > 0 && $(query unwind_user_table_bytes) > 0))
}

no_perf_is_left() {
	! pgrep -f 'sframe-perf (record|stacks)' >/dev/null
}

sampling_stops_when_nobody_asks() {
	enter_empty_directory
	eventually no_perf_is_left

	unload_module
	trap 'modprobe unwind_user' EXIT
	[[ $(get '/debug/pprof/profile?seconds=1') == 500 ]]
	grep -q unwind_user body
	[[ $(get /metrics) == 200 ]]
	grep -qx 'unwind_user_loaded 0.0' body

	modprobe unwind_user
	[[ $(get '/debug/pprof/profile?seconds=1') == 200 ]]
	kill -KILL "$server"
	eventually no_perf_is_left
}

speaks_tls() {
	enter_empty_directory
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=guest \
		-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate 2>/dev/null
	cat key certificate >both.pem
	sframe-profile --serve --listen 7072 --tls both.pem &>log &
	trap 'kill $!' EXIT
	eventually grep -q listening log
	curl -sf --cacert certificate -u ":$token" https://127.0.0.1:7072/metrics >body
	grep -qx 'unwind_user_loaded 1.0' body
}

start_server
trap stop_server EXIT
run_cases only_the_token_admits go_tool_pprof_gets_the_machine \
	requests_are_bounded_and_share_a_recording prometheus_scrapes_as_the_manual_says \
	sampling_stops_when_nobody_asks speaks_tls
