\builtin emulate -L zsh
\builtin printf 'dir\0'; \builtin pwd
# The quoting of typeset -p and alias -L loses bytes, so these lists are made by hand.
\builtin printf '\0variables\0'
for __ __command in ${(kv)parameters}; do
	case $__command in undefined | *hide* | *readonly*special* | array*special*) \builtin continue;; esac
	\builtin printf 'typeset -g'
	case $__command in integer*) \builtin printf i;; float*) \builtin printf F;; array*) \builtin printf a;; assoc*) \builtin printf A;; esac
	case $__command in *export*) \builtin printf x;| *readonly*) \builtin printf r;| *unique*) \builtin printf U;; esac
	case $__command in
	a*) \builtin print -r -- " $__=(" ${(@qPkv)__} ")";;
	*) \builtin print -r -- " $__=${(Pq)__}";;
	esac
done
\builtin printf '\0names\0'; \builtin typeset +f
\builtin printf '\0functions\0'; \builtin typeset -f
\builtin printf '\0aliases\0'
\builtin printf 'alias -- %q=%q\n' "${(@kv)aliases}"
\builtin printf 'alias -g -- %q=%q\n' "${(@kv)galiases}"
\builtin printf 'alias -s -- %q=%q\n' "${(@kv)saliases}"
\builtin printf '\0umask\0\\builtin umask '; \builtin umask
\builtin printf '\0stack\0'; \builtin print -r -- "dirstack=(" ${(@q)dirstack} ")"
\builtin printf '\0%s\0\0' "${2-end}"
