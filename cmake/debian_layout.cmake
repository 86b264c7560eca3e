# Moves what CPack has staged to where Debian looks for it.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/baton/LICENSE ${share}/doc/baton/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/baton.1 COMMAND_ERROR_IS_FATAL ANY)
