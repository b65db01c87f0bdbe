/**
 * Each script asks `rollcall completion SHELL -- WORDS`, where the last word is the one being typed.
 * Where there is no answer, the shell completes a file's name.
 */
export const scripts: Readonly<Record<string, string>> = {
  bash: `_rollcall() {
  COMPREPLY=()
  local word
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(rollcall completion bash -- "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o default -F _rollcall rollcall
`,
  zsh: `#compdef rollcall
_rollcall() {
  local -a found
  found=(\${(f)"$(rollcall completion zsh -- "\${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _rollcall ]]; then _rollcall; else compdef _rollcall rollcall; fi
`,
  fish: `function __rollcall_complete
  set -l begun (commandline -ct)
  set -l found (rollcall completion fish -- (commandline -opc) "$begun" 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$begun"
  end
end
complete -c rollcall -f -a '(__rollcall_complete)'
`,
};
