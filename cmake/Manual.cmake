# The man page and the completions, which the program writes; the docs and the examples.
include(GNUInstallDirs)

set(manual_folder ${PROJECT_BINARY_DIR}/to-install)
add_custom_command(
    OUTPUT ${manual_folder}/baton.1 ${manual_folder}/baton.bash ${manual_folder}/_baton
    COMMAND baton manual man > ${manual_folder}/baton.1
    COMMAND baton manual bash > ${manual_folder}/baton.bash
    COMMAND baton manual zsh > ${manual_folder}/_baton
    DEPENDS baton)
add_custom_target(baton_manual ALL DEPENDS ${manual_folder}/baton.1)

install(FILES ${manual_folder}/baton.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual_folder}/baton.bash RENAME baton
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual_folder}/_baton DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN ".*" EXCLUDE)
