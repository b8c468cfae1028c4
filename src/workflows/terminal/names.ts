import { sessionName } from '../../tmux/syntax.ts';

/** The session that a person means by its own name, its project's or its branch's. Case only decides between namesakes. */
export function sessionMeantBy(typed: string, names: string[]): string | undefined {
  const find = (spell: (name: string) => string): string | undefined => {
    const wanted = spell(sessionName(typed));
    return (
      names.find((name) => spell(name) === `gsd-${wanted}`) ??
      names.find((name) => spell(name) === wanted) ??
      names.find((name) => spell(name).endsWith(`-${wanted}`))
    );
  };
  return find((name) => name) ?? find((name) => name.toLowerCase());
}
