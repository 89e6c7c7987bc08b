// What no output may have, whatever the flags. Go's errors quote the URL that failed, with all that is in it.

const REMOVED = '(removed)';
/** Text with none of these has no secret that is looked for here. */
const MAY_HAVE_SECRET =
  /:\\?\/\\?\/|(?:%|\\u00)2f|[?@=]|bearer|basic\s|eyJ|(?:token|authorization|key|secret|data|env)\\*"?:|passw|on the server \(|\.\.\.\||Value:|token |private key/i;
/** A user of an identity provider is its issuer and subject, and a workload may have a SPIFFE id. */
const USER_NAME = /^(?:https:\/\/[\w.:/-]+#[^\s?]+|spiffe:\/\/[\w./-]+)$/;
// In an audit event's quote, and in a refusal.
const BEFORE_USER = /(?:\S by |\b[Uu]ser \\?")(?<scheme>https|spiffe)$/;
/** After these schemes, gRPC has the address where a path would be. */
const OF_ADDRESS = /\b(?:unix|dns|passthrough|etcd-endpoints)$/;

// A URL that was the value of a query, or went through a JSON writer that escapes slashes as \u002f.
const ENCODED_URL_REST = /(?::|%3a|\\u003a)(?:%2f|\\u002f){2}[^\s"]*/gi;
const ENCODED_DELIMITER = /(?:%|\\u00)(23|2f|3a|3f|40)/gi;
// From `://` on. In quotes, a screen may have broken a URL, and a password may have a space.
const URL_REST =
  /(?<slashes>:\\?\/\\?\/)(?:(?<="[a-z][\w+.-]{0,30}:\\?\/\\?\/)(?:[^"@]{0,200}@)?[^" ]*(?=")|(?:[^\s"@]{0,200}@)?[^\s"<>`]*)/gi;
/** Between the URLs of a list, as etcd's endpoints are. */
const NEXT_URL = /[,;|][a-z]{2,10}:\/\//;
/** The end of a sentence, a bracket or an escaped quote. */
const AFTER_URL = /[\\:,.;)\]}'…]{0,8}$/;
// db.example:5432, [::1]:2379, a:5432,b:5432, and MySQL's tcp(db:3306). A closing bracket may have gone with AFTER_URL.
const HOST = String.raw`(?:\[[\da-f:.]{2,45}(?:%\w{1,20})?\]?|tcp\([\w.:-]{1,260}\)?|[\w.-]{0,253})(?::\d{1,5})?`;
const HOSTS = new RegExp(String.raw`^${HOST}(?:,${HOST}){0,9}(?=$|[/?#]|\\/)`, 'i');
// /api/v1/pods?limit=500
const PATH_WITH_QUERY = /(?<=^|[\s"'([=:])(?:[\w.-]{1,253})?\/(?:[^\s"'([=:?]|:(?!\/)){0,2048}\?[^\s"]*/g;

/** Many other services have an /api/v1, so only the core resources count there. */
const CORE_RESOURCES =
  'namespaces|nodes|pods|services|endpoints|configmaps|secrets|serviceaccounts|events|persistentvolume(?:claim)?s|replicationcontrollers|resourcequotas|limitranges|podtemplates|componentstatuses|bindings|watch';
const KUBERNETES_PATH = new RegExp(
  String.raw`^/(?:(?:api/v1/(?:${CORE_RESOURCES})|apis/[a-z\d.-]+/v\d\w*/[a-z\d-]+)(?:$|[/?])|(?:api(?:/v1)?|apis(?:/[a-z\d.-]+(?:/v\d\w*)?)?|version|healthz|livez|readyz|openapi/v\d)(?:$|\?))`,
);
/** A webhook may be served under a path like the API's. */
const OF_WEBHOOK = /(?:call|calling|conversion|admission|authenticator|authorizer) webhook|webhook (?:auth|request)/i;
/** A webhook's own error page, which may repeat the path that it was asked for. */
const PATH_IN_ANSWER = /(?<=[\s"'>])\/[^\s"'<\\]+/g;
const ANSWER = 'an error on the server (';
const LIST_OPTION = /^(?:limit|resourceVersion|labelSelector|fieldSelector|timeout|timeoutSeconds|watch)=/;

const CREDENTIALS: [pattern: RegExp, replacement: string][] = [
  // Not a plain word, as in "invalid bearer token" and "Basic Authentication failed".
  [
    /((?:[Bb]earer(?: token)?|BEARER|[Bb]asic|Authorization\\?"?: ?\[?\\?"?[A-Za-z][\w-]{1,20}(?= )):?(?:\s+|%20)\\?"?)(?![A-Za-z][a-z]{0,14}(?![\w+/]|[.-]\w|=[^"])|\(removed)[\w.~+/=-]{4,}/g,
    `$1${REMOVED}`,
  ],
  [/(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----)(?!$).*?(?=-----END|$)/gs, `$1${REMOVED}`],
  // A JWT, also one that is cut short.
  [/(?<=^|[^A-Za-z\d]|\\n|%[\dA-F]{2})eyJ[\w-]{8,}(?:\.[\w-]*){0,4}/g, REMOVED],
  // A decoder's error shows the object around the place where it failed: ...|"a"},"kin|..., bigger context ...|{"data"
  [/(?:\.\.\.\||(?<=bigger context )).*/gs, REMOVED],
  // The content of a Secret or a ConfigMap, as JSON or as Go prints it. What follows it may be cut off anywhere.
  [/(\b(?:data|stringData|binaryData)\\*"?: ?)(?:\{|map\[).*/gis, `$1${REMOVED}`],
  [/(valueUnstructured\{Value:)[^}]*/g, `$1${REMOVED}`],
  // A pod's environment, as Go prints it and as JSON.
  [/(EnvVar\{Name:[^,]{1,253}, ?Value:).*?(?=, ?ValueFrom:|$)/gs, `$1${REMOVED}`],
  [/(\benv\\*": ?)\[.*/gs, `$1${REMOVED}`],
  // A bootstrap token.
  [/(?<=token:? \\?"?)[a-z\d]{6}\.[a-z\d]{16}\b/gi, REMOVED],
  [/((?:api[_-]?key|client[_-]?secret)\\?"? ?[:=] ?\\?["']?)[^\s&"'\\]+/gi, `$1${REMOVED}`],
  // password="a b", "token":"a", and host=db password=a
  [/((?:password|passwd|token)\\?"? ?[:=] ?(\\?["']))[^"'\\]{1,2000}(?=\2)/gi, `$1${REMOVED}`],
  [/((?:password|passwd|token) ?= ?)[^\s&"'\\]+/gi, `$1${REMOVED}`],
  // An address without a scheme: kine:a@tcp(db:3306)/k3s, kine:a@/k3s, kine:a@db/k3s and user:a@proxy:3128
  [/(?<=^|[\s"',=])[\w.-]{1,64}:[^\s"/]{1,300}@(?=(?:tcp|unix)?\(|[\w.-]{0,253}\/|[\w.-]{1,253}:\d{1,5}\b)/g, ''],
  [/(?<=^|[\s"',=])[\w.-]{1,64}:(?!\/\/)[^\s"]{1,300}@(?=(?:tcp|unix)\()/g, ''],
  // Go takes a password that has a slash for a port, and quotes it once more.
  [/(invalid port \\?":)[^"\\]+/g, `$1${REMOVED}`],
];

/**
 * A URL loses its user and password. One outside the Kubernetes API keeps only its scheme, host and port, and one inside
 * keeps of its query only the list options. Tokens go.
 */
export function withoutSecrets(text: string): string {
  if (!MAY_HAVE_SECRET.test(text) || USER_NAME.test(text)) return text;
  const mayBeApi = !OF_WEBHOOK.test(text);
  const withPlainUrls = (mayBeApi ? text : withoutPathsInAnswer(text))
    .replace(ENCODED_URL_REST, withPlainDelimiters)
    .replace(URL_REST, (url, slashes: string, at: number, whole: string) => {
      const isAddress = OF_ADDRESS.test(whole.slice(Math.max(0, at - 16), at)) && !/[@?]/.test(url);
      return isAddress || isUserAt(whole, at, url)
        ? url
        : slashes + plainUrls(url.slice(slashes.length).replaceAll('\n', ''), mayBeApi);
    })
    .replace(PATH_WITH_QUERY, (path) => beforePunctuation(path, withListOptions));
  return CREDENTIALS.reduce((left, [pattern, replacement]) => left.replace(pattern, replacement), withPlainUrls);
}

/** `rest` begins at `at`, with the colon after its scheme. */
function isUserAt(text: string, at: number, rest: string): boolean {
  const scheme = BEFORE_USER.exec(text.slice(Math.max(0, at - 20), at))?.groups?.scheme;
  const isWhole = text.startsWith(' got ', at + rest.length) || text[at + rest.length] === '"';
  return scheme !== undefined && isWhole && USER_NAME.test(scheme + rest.replace(/\\+$/, ''));
}

function withoutPathsInAnswer(text: string): string {
  const at = text.indexOf(ANSWER);
  return at === -1 ? text : text.slice(0, at) + text.slice(at).replace(PATH_IN_ANSWER, REMOVED);
}

function withPlainDelimiters(url: string): string {
  return url.replace(ENCODED_DELIMITER, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function plainUrls(rest: string, mayBeApi: boolean): string {
  const separators = rest.match(new RegExp(NEXT_URL, 'g')) ?? [];
  const urls = rest.split(NEXT_URL).map((url) => beforePunctuation(url, (bare, end) => plainUrl(bare, end, mayBeApi)));
  return urls.map((url, index) => url + (separators[index] ?? '')).join('');
}

function beforePunctuation(text: string, change: (bare: string, end: string) => string): string {
  const end = AFTER_URL.exec(text.slice(-8))?.[0] ?? '';
  return change(text.slice(0, text.length - end.length), end) + end;
}

/** `rest` is what follows the scheme's slashes. */
function plainUrl(rest: string, end: string, mayBeApi: boolean): string {
  for (const from of placesOfHost(rest)) {
    const host = HOSTS.exec(rest.slice(from))?.[0];
    if (host === undefined) continue;
    const path = rest.slice(from + host.length);
    // What was cut short here may be the user.
    if (from === 0 && path === '' && /…|\.\.\./.test(end)) return '';
    return mayBeApi && KUBERNETES_PATH.test(path) ? host + withListOptions(path) : host;
  }
  return '';
}

/** Likeliest first. People leave `/` and `?` unescaped in a password, and a path or a query may have an `@`. */
function placesOfHost(rest: string): number[] {
  const inFirstPart = rest.lastIndexOf('@', /[/?#]/.exec(rest)?.index ?? rest.length) + 1;
  const last = rest.lastIndexOf('@') + 1;
  const endsLikeUser = /^[^/?#@]*:/.test(rest) && /^[\w.-]+(?::\d|\/)/.test(rest.slice(last));
  return endsLikeUser ? [last] : [inFirstPart, last];
}

function withListOptions(url: string): string {
  const [path = '', query = ''] = url.replace(/#.*/s, '').split('?', 2);
  const options = query.split(/&|\\u0026/).filter((option) => LIST_OPTION.test(option));
  return options.length > 0 ? `${path}?${options.join('&')}` : path;
}
