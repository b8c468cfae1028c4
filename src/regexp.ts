/** A pattern that matches wherever one of these does. Their own flags do not count. */
export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

/** The same, in capitals or small letters. */
export const anyOfAnyCase = (...patterns: RegExp[]): RegExp => new RegExp(anyOf(...patterns), 'i');

export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
