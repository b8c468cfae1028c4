// Bubblewrap hides a file by mounting another over it, and Linux drops that mount when a program outside replaces the
// file, as one does to renew a login. So each command also locks itself with Landlock, the kernel's own access rules:
// it may read what lies beside each hidden file, and nothing that appears there later. Node cannot make those system
// calls. Perl can, starts in two milliseconds, and comes with git.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { PERL, perlString, usesPerl } from '../../perl.ts';
import { replaceFile } from '../../store/replace-file.ts';
import type { Boundary } from './boundary.ts';
import { CODEX_RECORDS } from './credentials.ts';

export type Locked = Pick<Boundary, 'locked' | 'writable' | 'readable'>;

/** Before Landlock's second version, in Linux 5.19, a locked program could not move a file to another folder. */
const HAS_LANDLOCK = 'syscall(444, 0, 0, 1) >= 2';

/** Whether this system needs the lock and cannot have it. */
export async function lacksLock(): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  const trial = await execa(PERL, ['-e', `exit !(${HAS_LANDLOCK})`], { env: {}, extendEnv: false, reject: false });
  return trial.failed;
}

const list = (paths: string[]): string => paths.map(perlString).join(', ');

/**
 * Writes a program that locks itself and then becomes the command in its arguments. Sandboxed commands must be able to
 * read `path` and not to write it. False where there is no need or no means: Seatbelt goes by a file's path.
 */
export function writeLock(path: string, { locked, writable, readable }: Locked): boolean {
  if (!usesPerl()) return false;
  writeProgram(
    path,
    String.raw`my %secret = map { $_ => 1 } (${list(locked)});
my @open = (${list([...writable, ...readable])});
my ($READ_FILE, $MOVE, $O_PATH) = (1 << 2, 1 << 13, 010000000);
my $rules;
my %around = ('' => 1);

sub allow {
  my ($path) = @_;
  return if -l $path;
  my $rights = -d _ ? $READ_FILE | $MOVE : $READ_FILE;
  sysopen(my $handle, $path, $O_PATH) or return;
  syscall(445, $rules, 1, my $rule = pack('Ql', $rights, fileno $handle), 0);
}

# A draft or backup, such as .claude.json.tmp.1, holds the same as the file itself.
sub is_secret {
  my ($path) = @_;
  return 1 if $path =~ ${CODEX_RECORDS};
  do { return 1 if $secret{$path} } while $path =~ s{(?<=[^/])[.~][^/.~]*$}{};
  return 0;
}

if (${HAS_LANDLOCK}) {
  $rules = syscall(444, my $handled = pack('Q', $READ_FILE | $MOVE), 8, 0);
  for (keys %secret) { my $path = $_; $around{$path} = 1 while $path =~ s{/[^/]*$}{} }
  for my $folder (keys %around) {
    opendir(my $entries, "$folder/") or next;
    for my $path (map { /^\.\.?$/ ? () : "$folder/$_" } readdir $entries) {
      allow($path) unless $around{$path} or is_secret($path);
    }
  }
  allow($_) for @open;
  syscall(446, $rules, 0) == 0 or die "larkmux could not lock the sandbox: $!\n";
}
my ($name, $program) = $ARGV[0] eq '--argv0' ? (splice @ARGV, 0, 3)[1, 2] : (shift @ARGV) x 2;
exec { $program } $name, @ARGV or die "$program: $!\n";`,
  );
  return true;
}

/**
 * For Codex, which has no setting for what runs before a command, but looks for `bwrap` on the command's PATH. This one
 * puts the lock first. It also drops the mounts that the lock makes needless, since bubblewrap fails to start if such a
 * file is replaced at that very moment.
 */
export function writeLockingBubblewrap(folder: string, bwrap: string, boundary: Locked): void {
  const lock = join(folder, 'lock');
  if (!writeLock(lock, boundary)) return;
  writeProgram(
    join(folder, 'bwrap'),
    `my %secret = map { $_ => 1 } (${list(boundary.locked)});
my ($bwrap, $lock, @options) = (${list([bwrap, lock])});
# Codex also calls bubblewrap just to see whether it works.
exec $bwrap, @ARGV unless grep({ $_ eq '--' } @ARGV) and $ARGV[-1] !~ m{/bin/true$} and ${HAS_LANDLOCK};
my @name;
while ($ARGV[0] ne '--') {
  if ("@ARGV[0 .. 2]" eq '--perms 000 --ro-bind-data' and $secret{$ARGV[4]}) { splice @ARGV, 0, 5 }
  elsif ($ARGV[0] eq '--argv0') { @name = splice @ARGV, 0, 2 }
  else { push @options, shift }
}
exec $bwrap, @options, shift(@ARGV), $lock, @name, @ARGV;`,
  );
}

function writeProgram(path: string, text: string): void {
  replaceFile(path, `#!${PERL}\n${text}\n`);
  chmodSync(path, 0o700);
}
