const programs = `basename cat column cut df diff dirname du echo file grep head id ls nl printenv ps pwd readlink realpath
  rg stat tail tr true uname wc which whoami`;
const gitSubcommands = "blame diff grep log ls-files rev-parse show status";

/** The commands that engines agree only read, for those that run such commands unasked. */
export const readOnlyCommands: readonly string[] = [
  ...programs.split(/\s+/).map((program) => `${program} *`),
  ...gitSubcommands.split(" ").map((subcommand) => `git ${subcommand} *`),
  "git branch",
  "git remote -v",
  "date",
  "sort",
  "uniq",
  "uniq -c",
  "tree",
  "sed -n *",
];
