import { basename } from 'node:path';
import { anyOfAnyCase } from '../regexp.ts';

const ENV_FILE = anyOfAnyCase(
  /^\.env([._ ~-].*|rc(\..*)?)?$/,
  /\.env(\.(?![cm]?[jt]sx?$|d\.ts$)[\w-]+)?$/,
  /^env\.(local|dev|development|staging|prod|production)$/,
  /^\.(dev\.vars|flaskenv)$/,
);
const CREDENTIALS_FILE = anyOfAnyCase(
  /^\.(npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg|secrets?)$/,
  /^\.?(secrets?|credentials?|auth|tokens?)([._-][\w.-]*)?\.(json|ya?ml|toml|ini|properties|txt|conf|cfg)$/,
  /^(credentials|kubeconfig|master\.key)$/,
  /(service[-_]?account|client[-_]secret|adminsdk).*\.json$/,
  /\.(tfvars|tfstate)(\.json|\.backup)?$/,
);
const KEY_FILE = /^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)|\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)$/i;
/** Git's own settings hold the token of a remote that was cloned with one. */
const PRIVATE_PLACE = /(^|\/)(\.(ssh|aws|gnupg|kube|docker)\/|\.git\/(.*\/)?config$)/;
const TEMPLATE = /[._-](example|sample|template|tpl|dist|defaults?|schema)(\.|$)/i;

/** An `auth.json` here holds the wording of a log-in page. */
const TRANSLATIONS = /(^|\/)(locales?|i18n|lang|translations)\/([\w-]+\/)?[^/]+\.(json|ya?ml|properties)$/;

/** Whether the file at this path lists settings that may be secret: an env file or a file of credentials. */
export function listsSecrets(path: string): boolean {
  const name = basename(path);
  if (TEMPLATE.test(name) || TRANSLATIONS.test(path)) return false;
  return ENV_FILE.test(name) || CREDENTIALS_FILE.test(name) || /(^|\/)\.envs\//.test(path);
}

/** Whether a file looks secret by its path alone. A template, such as `.env.example`, does not. */
export function isSecretFile(path: string): boolean {
  const name = basename(path);
  return listsSecrets(path) || (KEY_FILE.test(name) && !TEMPLATE.test(name)) || PRIVATE_PLACE.test(path);
}

const SECRET_WORD =
  /(secret|token|passw(or)?d|passphrase|credential|mnemonic)s?$|(?<!by|com)pass$|pwd$|^(pw|pin|salt|pepper|pat|sk)$|(api|access|private|master|signing|encrypt(ion)?|license|app)_?keys?$|密码|密钥|秘钥|令牌|口令|授权码/;
/** Its last word alone would make one of these a setting. */
const SECRET_NAME = /(password_hash|secret_id|auth_code)$/;
/** These also name harmless things, such as `AUTH=basic`. */
const DOUBTFUL_WORD = /keys?$|^(auth|authorization|cookie|session|signature|sig|seed|private|dsn|webhook)$/;
/** A last word that makes it a setting about a secret, such as `TOKEN_TTL`. */
const SETTING_WORD =
  /^(id|ids|url|uri|endpoint|host|hostname|domain|port|path|file|dir|sock|name|user|username|email|header|prefix|type|mode|method|provider|algorithm|alg|issuer|audience|scopes?|region|version|ttl|timeout|expiry|expiration|expires|in|lifetime|seconds|minutes|hours|days|ms|length|size|limit|count|rounds|enabled|required|helper|store|sha|hash|commit|model|bucket|expire|budget|policy|strategy|storage|backend|driver|encoding|format|pattern|regex|re|route|subject|symbol|table|field|label)$/;
const OPEN_NAME = /(^|_)(publishable(_|$)|(max|min)(_\w+)?_tokens?$|(max|min)$|public_key$)/;
/** These usually name a column or a place, but some services call their credentials so. */
const LOOKUP_NAME = /(^|_)(session_cookie|(cache|sort|primary|foreign|partition|routing|storage)_key)$/;

/** What a setting's name says of its value. */
export function judgeName(name: string): 'secret' | 'doubtful' | 'ordinary' | 'unknown' {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^\p{L}]+/u)
    .filter(Boolean);
  const isShellFolder = name === 'PWD' || name === 'OLDPWD';
  if (SECRET_NAME.test(words.join('_'))) return 'secret';
  if (isShellFolder || OPEN_NAME.test(words.join('_')) || SETTING_WORD.test(words.at(-1) ?? '')) return 'ordinary';
  if (LOOKUP_NAME.test(words.join('_'))) return 'unknown';
  if ([...words, words.slice(-2).join('_')].some((word) => SECRET_WORD.test(word))) return 'secret';
  return words.some((word) => DOUBTFUL_WORD.test(word)) ? 'doubtful' : 'unknown';
}
