\builtin printf 'dir\0'; \builtin pwd
\builtin printf '\0variables\0'
case $BASH_VERSINFO in
3) # It prints a variable's flags only if that is named. As one word, this costs other versions little.
	\builtin eval '\builtin declare -p "${!A@}" "${!B@}" "${!C@}" "${!D@}" "${!E@}" "${!F@}" "${!G@}" "${!H@}" "${!I@}" "${!J@}" "${!K@}" \
	"${!L@}" "${!M@}" "${!N@}" "${!O@}" "${!P@}" "${!Q@}" "${!R@}" "${!S@}" "${!T@}" "${!U@}" "${!V@}" \
	"${!W@}" "${!X@}" "${!Y@}" "${!Z@}" "${!_@}" "${!a@}" "${!b@}" "${!c@}" "${!d@}" "${!e@}" "${!f@}" \
	"${!g@}" "${!h@}" "${!i@}" "${!j@}" "${!k@}" "${!l@}" "${!m@}" "${!n@}" "${!o@}" "${!p@}" "${!q@}" \
	"${!r@}" "${!s@}" "${!t@}" "${!u@}" "${!v@}" "${!w@}" "${!x@}" "${!y@}" "${!z@}"';;
*) \builtin declare -p;;
esac
\builtin printf '\0names\0'; \builtin declare -F
\builtin printf '\0functions\0'; \builtin declare -f
\builtin printf '\0aliases\0'; \builtin alias -p
\builtin printf '\0options\0'; \builtin shopt -ps
\builtin printf '\0umask\0\\builtin umask '; \builtin umask
\builtin printf '\0stack\0'
for ((__ = ${#DIRSTACK[@]} - 1; __ > 0; __--)); do \builtin printf '\\builtin pushd -n -- %q\n' "${DIRSTACK[__]}"; done
\builtin printf '\0%s\0\0' "${2-end}"
