\command printf 'dir\0'; \command pwd
\command printf '\0variables\0'; \command set; \command export -p
\command printf '\0aliases\0'; \command alias
\command printf '\0umask\0\\command umask '; \command umask
\command printf '\0%s\0\0' "${2-end}"
