export const redact = (secrets: string[], text: string): string =>
  secrets.reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
