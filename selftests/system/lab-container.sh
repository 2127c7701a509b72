#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The image of tools/Containerfile, under podman in a guest. Its lab is then a VM inside that VM.
# set: full
# timeout: 3600
# packages: podman crun buildah mmdebstrap jq
# prepare: selftests/lab/build-image
. "$(dirname "$0")/../lib.sh"

IMAGE=$CACHE/lab-image

runs_a_test() {
	local settings entry

	mapfile -t settings < <(jq -r '.Env[] | "--env=" + .' "$IMAGE/config.json")
	mapfile -t entry < <(jq -r '.Entrypoint[]' "$IMAGE/config.json")
	mkdir "$TMP/project"
	cd "$TMP/project"
	cp "$TOP/selftests/lab/rping-pair" .
	# shellcheck disable=SC2016 # the lab's shell expands it
	podman --root "$TMP/storage" --storage-driver vfs --cgroup-manager cgroupfs --events-backend none \
		--runtime crun run --rm --network none --cgroups disabled "${settings[@]}" \
		-v "$PWD:$PWD" -w "$PWD" --rootfs "$IMAGE/root" "${entry[@]}" --cpus 1 --memory 512 --timeout 50m -- \
		sh -ec './rping-pair "$TCROCE_ADDRESS"; cat /etc/debian_version >release'
	expect_match "$(<release)" '^13'
}

check runs_a_test runs_a_test
finish
