// What Go's and Kubernetes's error texts say.

// Not "operation was canceled", which every healthy API server logs as it closes a spare connection.
const NO_CONNECTION =
  /connection refused|connection timed out|no route to host|(?:network|host) is (?:unreachable|down)|i\/o timeout|no such host|server misbehaving|TLS handshake timeout|http2: client connection lost|while waiting for connection|connection reset by peer|": EOF/;
/** The API server answered, with a failure of its own to connect. */
const RELAYED = /conversion webhook for|failed calling webhook|error trying to reach service/;
// dial tcp 192.0.2.1:443: i/o timeout
const DIALLED = /dial tcp[46]? (?<address>[^\s"]{1,260}?:\d{1,5}): /;
// Get "https://192.0.2.1/api/v1/pods": net/http: TLS handshake timeout
const REQUESTED = /\bhttp(?<secure>s?):\/\/(?<host>\[[\da-f:]{2,45}\]|[\w.-]{1,253})(?::(?<port>\d{1,5}))?/;
// {Addr: "etcd:2379", ServerName: ...
const CHANNEL = /"?Addr"?: "(?<address>[^\s"]{1,260}:\d{1,5})"/;
const LONGEST_READ = 4000;

/** The `host:port` to which, as the error says, a connection could not be made or kept. */
export function unreachedAddressOf(error: string): string | undefined {
  const text = error.slice(-LONGEST_READ);
  if (!NO_CONNECTION.test(text) || RELAYED.test(text)) return undefined;
  const { secure, host, port = secure ? '443' : '80' } = REQUESTED.exec(text)?.groups ?? {};
  const dialled = text.includes('proxyconnect') ? undefined : (DIALLED.exec(text) ?? CHANNEL.exec(text));
  return dialled?.groups?.address ?? (host && `${host}:${port}`);
}

/** gRPC's words. It is how the API server talks to etcd, while webhooks and aggregated APIs get HTTP. */
export const GRPC_DIAL = 'while dialing';

/** Only a SQL store, behind kine or dqlite, gives such an error. */
export function isSqlError(error: string): boolean {
  return /database (?:table )?is locked|database is closed|\bpq: |Error \d{4}(?: \(\w{5}\))?: |\b(?:exec|query) \(try: \d|SQLSTATE|\b[ds]qlite|driver: bad connection/.test(
    error,
  );
}

/** An answer that clients expect and handle, however slowly it came. */
export function isRoutineError(error: string): boolean {
  return /(?:already exists|not found)$|the object has been modified/.test(error);
}

/** The webhook that an error names as the one that failed. */
export function failedWebhookOf(error = ''): string | undefined {
  return /failed calling webhook "(?<webhook>[^"]{1,253})"/.exec(error)?.groups?.webhook;
}
