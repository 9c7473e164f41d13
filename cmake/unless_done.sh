# shellcheck shell=bash
# unless_done STAMP COMMAND INPUT...: runs COMMAND, unless it has succeeded on these very inputs.
unless_done() {
  local stamp=$1 command=$2 inputs
  inputs=$(sha256sum "${@:3}")
  [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && return
  rm -f "$stamp"
  "$command"
  echo "$inputs" >"$stamp"
}
