# Leads the session of one process of a plan, so that it does not depend on the broker.
# Its output is a named pipe. $1 is the shell, $2 the named pipe of its input, and $3 the file for
# its id and its exit code. With a terminal, $4 is that device, and standard error is its other end.
line=$MADS_STUDIO_COMMAND
unset MADS_STUDIO_COMMAND
# It must outlive the command. A signal that it ignored would be ignored by the command too.
is_told= reader= writer=
stem=${3%.*}
trap is_told=yes TERM
# Nothing runs until the broker has recorded it.
read -r go || exit

run() { /bin/sh -c 'echo $$ >"$0"; exec "$@"' "$3" "$1" -lc "$line"; }
if [ -z "$4" ]; then
  run "$@" <>"$2"
else
  exec 3<&2 2>&1 4<>"$4"
  # This one ends once the terminal is closed and all its output has been passed on.
  (trap '' HUP TERM; exec cat -u <&3 2>/dev/null 4>&-) &
  reader=$!
  cat -u <>"$2" >&3 2>/dev/null 4>&- &
  writer=$!
  run "$@" <&4 >&4 2>&4 3>&- 4>&-
fi
code=$?
echo $code >>"$3"
trap '' TERM
[ -n "$is_told" ] || for id in $(exec pgrep -g 0 2>/dev/null); do
  case $id in "$$" | "$reader" | "$writer") ;; *) echo "$id" >>"$stem.children" ;; esac
done
exec 4>&-
# Children that are ending get no second signal, and keep their terminal until they are done.
if [ -n "$is_told" ]; then wait; else kill 0; fi
# What is in a pipe is lost when its last user ends.
if [ -s "$stem.owner" ] && ! kill -0 "$(cat "$stem.owner")" 2>/dev/null; then
  sleep 0.2
  dd if="$stem.out" of="$stem.unread" bs=65536 count=1 2>/dev/null &
  # With nothing in the pipe it would wait for ever, and macOS's dd has no flag against that.
  sleep 0.5
  kill -KILL $! 2>/dev/null
fi
exit $code
