/** The exit codes of every subcommand. Scripts depend on them. */
export const EXIT = { ok: 0, failed: 1, usage: 2, notRunning: 3, blocked: 4, waiting: 5 } as const;

export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
  ) {
    super(message);
  }
}

export const exitCodeOf = (error: unknown): number => (error instanceof CliError ? error.exitCode : EXIT.failed);
