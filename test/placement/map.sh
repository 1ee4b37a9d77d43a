#!/bin/bash
# What yuba map prints and writes. It opens no connection.
# shellcheck source=test/placement/common.sh
source "$(dirname "$0")/common.sh"

map() { timeout "$job_timeout" yuba map "$@" >"$output" 2>&1 || fail_job "yuba map $* failed"; }

map --shape 2x4x2x2x3x2 --fault 1,2,0,1,1,0
expect_output '^virtual torus 4x11x4: 176 of 191 working nodes, longest hop 1$'
expect_output '^left out \(15\): 0,2,0,0,1,0 '

map --shape 1x1x1x2x3x2 --dims 3 --json
expect_equal "$(<"$output")" "{\"extent\":[2,3,2],\"longest_hop\":1,\"nodes\":[$(echo [0,0,0,{0,1},{0,1,2},{0,1}] | tr ' ' ,)],\"dropped\":[]}"

# Fugaku, within 1 GiB.
(ulimit -v $((1024 * 1024)) && map --shape 24x23x24x2x3x2 --fault 1,2,3,0,1,0 --dims 1 --json)
expect_output '^\{"extent":\[158975\],"longest_hop":1,'
reject_output '\[1,2,3,0,1,0\]'

map --shape ring:3 --job-shape 2 --fault 2 --ranks-per-node 2 --rank-map-bynode --rankfile
expect_equal "$(xargs <"$output")" "rank 0=n0 slot=0 rank 1=n1 slot=0 rank 2=n0 slot=1 rank 3=n1 slot=1"

map --shape 1x2x1x2x3x2 --fault 0,1,0,0,1,0 --svg "$scratch/map.svg"
expect_equal "$(grep -c ' is at (' "$scratch/map.svg") $(grep -c ' is left out' "$scratch/map.svg")" "20 3"

refuses "needs 12 nodes, but only 11 can be used" yuba map --shape 1x1x1x2x3x2 --fault 0,0,0,0,0,0 --job-shape 12
refuses 'needs a length from 1 up for axis y, as in 4x3x2, not "three"' yuba map --shape 4x4 --job-shape 2xthree
refuses "no node of the fabric works" yuba map --shape line:1 --fault 0
refuses "a picture holds at most" yuba map --shape 24x18x17x2x3x2 --svg "$scratch/k.svg"
refuses "--dims" yuba map --shape 4x4 --dims 4
