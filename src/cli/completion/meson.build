# The scripts are written from the option table, so they know every option.
write_completion = executable(
  'write-completion',
  'bash.c',
  'generate.c',
  'value_lists.c',
  'zsh.c',
  link_with: command_line,
  dependencies: internals,
)

completions = []
foreach shell, place : {
  'bash': ['xtrace', 'bash-completion/completions'],
  'zsh': ['_xtrace', 'zsh/site-functions'],
}
  completions += custom_target(
    shell + '-completion',
    command: [write_completion, shell],
    output: place[0],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / place[1],
  )
endforeach
