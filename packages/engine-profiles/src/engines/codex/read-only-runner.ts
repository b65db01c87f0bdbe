/** The numbers of `prctl`, of `capset`, and of the calls that change a file's size, mode, owner, times or attributes. */
const systemCalls =
  process.arch === "arm64"
    ? "167, 91, 5 .. 7, 14 .. 16, 45, 52 .. 55, 88"
    : "157, 126, 76, 90 .. 94, 132, 188 .. 190, 197 .. 199, 235, 260, 261, 268, 280";

/**
 * Codex runs a command unasked only under a `bwrap` that makes the disk read-only, and no bubblewrap can start inside our
 * sandbox. This script stands in for it there, and takes away the same rights with Landlock and a seccomp filter, which
 * need no namespace. Codex itself then cuts off the network. If any step fails, the command does not run.
 *
 * It is Perl because Node cannot make these system calls, and Debian and Ubuntu always have Perl.
 */
export const readOnlyRunner: string = String.raw`#!/usr/bin/env perl
if ($ARGV[0] eq "--help") { print "--argv0 --perms --as-pid-1\n"; exit }
my @words = @ARGV;
my ($name, @writable);
while ((my $word = shift @words // die "bwrap: no command\n") ne "--") {
  $name = shift @words if $word eq "--argv0";
  push @writable, (splice @words, 0, 2)[1] if $word eq "--bind";
}

# Landlock: every right to write, remove or create. Later versions add renaming, truncating and signals.
my $version = syscall(444, 0, 0, 1);
$version > 0 or die "bwrap: this sandbox needs Landlock, and the kernel has none\n";
my $of_files = 0x2 | ($version >= 3 ? 0x4000 : 0);
my $rights = $of_files | 0x1ff0 | ($version >= 2 ? 0x2000 : 0);
my $attributes = pack "QQQ", $rights, 0, $version >= 6 ? 2 : 0;
my $rules = syscall(444, $attributes, length $attributes, 0);
for my $path ("/dev", @writable) {
  sysopen my $handle, $path, 010000000 or next;
  my $rule = pack "Ql", -d $path ? $rights : $of_files, fileno $handle;
  syscall(445, $rules, 1, $rule, 0);
}
syscall(446, $rules, 0) == 0 or die "bwrap: Landlock: $!\n";

# Landlock lets modes, owners, times and attributes change, so those calls fail with EROFS.
my ($prctl, $capset, @calls) = (${systemCalls});
my @steps = ([0x20, 0, 0, 0], (map { [0x15, 0, 1, $_], [6, 0, 0, 0x5001e] } @calls, 452, 463, 466), [6, 0, 0, 0x7fff0000]);
my $filter = join "", map { pack "SCCL", @$_ } @steps;
my $program = pack "Sx6P", scalar @steps, $filter;
@writable or syscall($prctl, 22, 2, $program, 0, 0) == 0 or die "bwrap: seccomp: $!\n";

my ($header, $none) = (pack("LL", 0x20080522, 0), pack "x24");
syscall($capset, $header, $none) == 0 or die "bwrap: capabilities: $!\n";

exec { $words[0] } $name // $words[0], @words[1 .. $#words];
die "bwrap: $words[0]: $!\n";
`;
