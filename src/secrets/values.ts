import { parse } from 'dotenv';
import { judgeName } from './names.ts';

/** Keys whose issuers give them a fixed beginning. */
const ISSUED_KEY =
  /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|(?:npm|hf)_(?=[A-Za-z0-9]{16})|AKIA|AIza|LTAI)[\w-]{16,400}/g;
/** A token after `Bearer`, and a signed web token wherever it stands. */
const BEARER = /\bBearer ([\w.~+/=-]{16,4000})/g;
const WEB_TOKEN = /(?<![\w-])eyJ[\w-]{10,400}\.eyJ[\w-]{10,4000}\.[\w-]{16,1000}/g;
/** The body of a private key, even one whose end is cut off. Its lines may begin with a diff's signs. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----((?:(?:[\s+-]|\\n){1,40}[A-Za-z0-9/][\w+/=]{15,8000}){1,200})/g;
const URL_PASSWORD = /:\/\/([^\s:/@]{0,100}):(?!\d{1,5}[/?#])([^\s/]{1,200}|[\w+=]{1,100}\/[\w+/=]{0,100})@/g;
/** Lines that give a password by its place: Go's `user:password@tcp(host)`, and those of `.pgpass`. */
const PASSWORD_BY_PLACE = /=["']?[\w.-]+:(\S+)@(?:tcp|unix)\(|^[\w.*-]+:[\d*]+:[\w.*-]+:[\w.*-]+:(\S+)/gm;
/** `NAME=value`, wherever it stands: in a command, a diff or a sentence. */
const ASSIGNMENT = /(?<![A-Z0-9_])([A-Z][A-Z0-9_]{1,80}) ?= ?\\?["']?([^\s"'`\\;|]{1,2000})/g;
/** `"name": "value"`, where the value is more than one plain word. */
const JSON_FIELD = /"([\w.-]{1,80})": ?"(?![A-Za-z]+")([!#-[\]-~]{8,2000})"/g;
/** `name: value` in any case and dress, unless the value goes on as code does. Its sign is sought first, for speed. */
const LABELLED = /[:=：](?<=([\p{L}\w.-]{1,80})[*"'`]{0,2} ?.)[*"'` ]{0,4}([\w+/=!@#%^&~-]{10,200})(?![\w(<[]|\.\w)/gu;
/** `name: value` and its like, in JSON, YAML, TOML, INI and `.netrc` files. A commented-out key is still a key. */
const ENTRY =
  /(?<![\p{L}\w.-])([\p{L}\w.-]{1,80})["']?(?:[ \t]*[:=][ \t]*|(?<=password)[ \t]+)(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"']+))/gu;

/** A comment in plain words, such as `# the password should be long`, sets nothing. */
const REMARK = /(?<=^|\s)#[\p{L} \t#:,.'()，。、]*$/gmu;

/** Stands where a secret would: a reference to one, or a blank to fill in. */
const PLACEHOLDER =
  /^(\$\{?[A-Z_]+\}?$|\$[({]|<.*>$|\{+[\w. ]*\}+$|\{\{.*\}\}$|%(\w+%|[sd])$|\[secret\]|[*.…x•]+$|your[-_ ]\D*$|(process|os|import\.meta)\.env)|^(true|false|yes|no|on|off|null|none|undefined|[01])$/i;
const FILE_OR_URL = /^(\.{1,2}\/|~\/|[a-z][\w+.-]*:\/\/)|^[\w./-]+\.(json|pem|key|p8|p12|crt|txt|ya?ml)$/;
/** An absolute path is no secret, unless it is random: one key in 64 starts with a slash. */
const FROM_ROOT = /^\/[\w.-]+\//;
/** What a package's name is followed by, even if the package is `jsonwebtoken`. */
const VERSION = /^([\^~]\d+\.\d+|workspace:)/;
const PLAIN_WORDS = /^[a-z]+([_ .:-][a-z]+)*$|^\d{1,7}$/i;

/** Whether it changes between digits, capitals and small letters more often than words do. */
export function looksRandom(text: string): boolean {
  const changes = text.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  const capitals = text.match(/[a-z](?=[A-Z])/g)?.length ?? 0;
  return changes >= 3 || changes + capitals >= Math.max(3, text.length / 5);
}

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);

const urlPasswords = (text: string): string[] =>
  [...text.matchAll(URL_PASSWORD)].flatMap(([, , password = '']) => (PLACEHOLDER.test(password) ? [] : password));

/** Keys inside a value: in an address, in a list of options, or as the default in `${NAME:-default}`. */
function keysWithin(name: string, value: string): string[] {
  const user = captured(value, /:\/\/([^\s:/@]{16,})@/g);
  const inPath = /hook/i.test(name + value) ? /\/([\w-]{16,})(?=[/?]|$)/g : /[/:]([\w-]{32,})(?=[/?]|$)/g;
  const path = value.includes('://') ? captured(value, inPath) : [];
  const parameters = [
    ...value.matchAll(/(?:^|[?&;])(\w+)=([^&;]+)/g),
    ...value.matchAll(/(?:^|\s)-[-D]([\w.-]+)=(\S+)/g),
  ];
  const defaults = captured(value, /^\$\{\w+:-(.+)\}$/g);
  return [
    ...[...user, ...path].filter(looksRandom),
    ...parameters.flatMap(([, key = '', inner = '']) => (isSecret(key, inner) ? inner : [])),
    ...defaults.filter((inner) => isSecret(name, inner)),
  ];
}

function isSecret(name: string, value: string): boolean {
  const isPlace = FILE_OR_URL.test(value) || (FROM_ROOT.test(value) && !looksRandom(value));
  if (!value || isPlace || PLACEHOLDER.test(value) || VERSION.test(value)) return false;
  switch (judgeName(name)) {
    case 'secret':
      return true;
    case 'doubtful':
      return value.length >= 8 && (!PLAIN_WORDS.test(value) || value.length >= 12 || looksRandom(value));
    case 'unknown':
      return (
        /^[\w+/=.:-]{24,}$/.test(value) && value.split(/[_.:-]/).some((part) => part.length >= 16 && looksRandom(part))
      );
    case 'ordinary':
      return false;
  }
}

const issuedKeys = (text: string): string[] => [
  ...captured(text, ISSUED_KEY).filter((key) => /\d/.test(key)),
  ...captured(text, BEARER).filter(looksRandom),
  ...captured(text, WEB_TOKEN),
];

/** The secrets among some settings: whole values, or the secret part of one, such as the password in a URL. */
export function secretsAmong(entries: [name: string, value: string][]): string[] {
  return entries.flatMap(([name, value]) => [
    // The lines around a key are the same for every key, and say what has been hidden.
    ...(isSecret(name, value) ? [value.replace(/-----[A-Z ]+-----/g, '').trim()] : []),
    ...urlPasswords(value),
    ...keysWithin(name, value),
    ...issuedKeys(value),
  ]);
}

/** Windows writes UTF-16, and a Chinese keyboard gives full-width signs. */
function textOf(bytes: Buffer): string {
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replaceAll('＝', '=').replaceAll('：', ':').replace(/[“”]/g, '"');
}

/** The secrets in an env file or a file of credentials. Programs differ on `#` and quotes, so both readings count. */
export function secretsInFile(bytes: Buffer): string[] {
  const text = textOf(bytes);
  const settings = Object.entries(parse(text));
  const isFirstWord = (name: string, word: string): boolean =>
    settings.some(([other, value]) => other === name && value.startsWith(`${word} `));
  const loose = [...text.replace(REMARK, '').matchAll(ENTRY)]
    .map(([, name = '', double, single, bare]): [string, string] => [
      name,
      double?.replaceAll('\\n', '\n').replace(/\\(["\\/])/g, '$1') ?? single ?? bare ?? '',
    ])
    .filter(([name, value]) => !isFirstWord(name, value));
  const byPlace = [...text.matchAll(PASSWORD_BY_PLACE)].map(([, inAddress, inList]) => inAddress ?? inList ?? '');
  // A file such as `token.txt` holds the key and nothing else.
  const alone = captured(text.trim(), /^[\w+/.-]{16,}=*$/g).filter(looksRandom);
  const found = [...secretsAmong([...settings, ...loose]), ...byPlace, ...alone];
  return [...new Set([...found, ...urlPasswords(text), ...issuedKeys(text)])];
}

/** The users in a text's URLs. A password that is the same as one is a word that people read everywhere. */
export const usersInUrls = (text: string): string[] => captured(text, URL_PASSWORD);

/** The same for an env file, with the names of its databases and of its settings themselves. */
export function namesInFile(bytes: Buffer): string[] {
  const text = textOf(bytes);
  const names = Object.entries(parse(text)).flatMap(([name, value]) => [
    name.toLowerCase(),
    ...(/(^|_)(user|username|name|db|database|host)$/i.test(name) && judgeName(name) !== 'secret' ? [value] : []),
    ...captured(value, /@[\w.:-]+\/([\w-]+)/g),
  ]);
  return [...names, ...usersInUrls(text)];
}

/** The secrets that give themselves away in any text, such as a key in a command that has yet to write it. */
export function secretsInText(text: string): string[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', value = '']) => {
    const isCode = /^[\w.]+[([]|^[a-z_]+(\.\w+)+[,;)]*$/i.test(value) && !looksRandom(value);
    const isLiteral = value.length >= 8 && !isCode && /\d/.test(value) && /[a-z]/i.test(value);
    return isLiteral && judgeName(name) !== 'unknown' && isSecret(name, value) ? value : [];
  });
  const fields = [...text.matchAll(JSON_FIELD)].flatMap(([, name = '', value = '']) =>
    judgeName(name) === 'secret' && isSecret(name, value) ? value : [],
  );
  const labelled = [...text.matchAll(LABELLED)].flatMap(([, name = '', value = '']) => {
    // "Tests pass:" is followed by a commit's id more often than by a password.
    const isSecretName = judgeName(name) === 'secret' && name.toLowerCase() !== 'pass';
    return isSecretName && /\d/.test(value) && looksRandom(value) && isSecret(name, value) ? value : [];
  });
  const keyLines = captured(text, PRIVATE_KEY).map((body) => body.replaceAll('\\n', '\n').replace(/^[\s+-]+/, ''));
  return [...assigned, ...fields, ...labelled, ...keyLines, ...urlPasswords(text), ...issuedKeys(text)];
}
