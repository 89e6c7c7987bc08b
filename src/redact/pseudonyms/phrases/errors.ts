// The errors of Go, etcd, the SQL stores and Kubernetes. They must include all that kubernetes/faults.ts goes by.

import { phrasesIn } from './lines.ts';

const OF_GO = phrasesIn(`
{url} | {ipAddress} | {duration} | {time} | {type} | {verb} "{url}" | {verb} {url} | {verb}:{url} | {verb} "{path}" | {verb} {path}
{loneWord} | nil | EOF | unexpected EOF | error= | err= | reason=
context deadline exceeded | deadline exceeded | context canceled | context.deadlineExceededError | operation was canceled
errors.errorString{s: | url.Error{Op:"{verb}", URL:"{url}", Err: | net.OpError | fmt.wrapError{msg:
dial tcp {address} | dial tcp4 {address} | dial tcp6 {address} | dial udp {address} | dial tcp: | dial unix | proxyconnect tcp
read tcp {ipAddress}->{ipAddress} | write tcp {ipAddress}->{ipAddress} | read udp {ipAddress}->{ipAddress}
lookup {address} on {ipAddress} | lookup {address}: | connect: | read: | write:
connection refused | connection timed out | connection reset | connection reset by peer | connection closed | broken pipe
no route to host | network is unreachable | network is down | host is unreachable | host is down | i/o timeout
no such host | server misbehaving | use of closed network connection | operation not permitted | permission denied
no space left on device | input/output error | read-only file system | too many open files | no such file or directory
cannot assign requested address | cannot allocate memory | address already in use
timeout | timeout awaiting response headers | timed out | time out | error from a previous attempt
net/http: | request canceled | while waiting for connection | TLS handshake timeout | abort Handler
Client.Timeout exceeded while awaiting headers | Client.Timeout or context cancellation while reading body
http: | Handler timeout | server gave HTTP response to HTTPS client | client disconnected
http2: | client connection lost | stream closed | server sent GOAWAY and closed the connection
stream error | stream ID {n} | INTERNAL_ERROR | received from peer
tls: | failed to verify certificate | internal error | handshake failure | first record does not look like a TLS handshake
remote error | bad certificate | expired certificate | unknown certificate | revoked certificate
unsupported certificate | unknown certificate authority | certificate required
x509: | certificate has expired | certificate has expired or is not yet valid | certificate is not yet valid
current time {time} is after {time} | current time {time} is before {time} | certificate signed by unknown authority
certificate is valid for | certificate is valid for {address}, not {address} | certificate is valid for {hosts}, not {address}
certificate is not valid for | possibly because of "crypto/rsa: verification error" while trying to verify candidate authority certificate
certificate is not valid for any names | cannot validate certificate for | because it doesn't contain any IP SANs
certificate relies on legacy Common Name field, use SANs instead
`);

const OF_GRPC = phrasesIn(`
rpc error: code = | rpc error: code = Unknown | rpc error: code = Internal | desc = | desc: | code:{code} | Canceled | DeadlineExceeded | NotFound | ResourceExhausted | Unavailable
FailedPrecondition | OutOfRange | DataLoss | InvalidArgument | Unauthenticated | PermissionDenied | Aborted
connection error | transport: | transport is closing | Error while dialing | authentication handshake failed
error reading server preface | error reading from server | latest balancer error | received message larger than max ({n} vs. {n})
trying to send message larger than max ({n} vs. {n}) | keepalive ping failed to receive ACK within timeout | the client connection is closing
`);

const OF_STORES = phrasesIn(`
rpctypes.EtcdError | etcdserver: | mvcc: | database space exceeded | no space | corrupt cluster | no leader | not leader
leader changed | request timed out | possibly due to previous leader failure | possibly due to connection lost
waiting for the applied index took too long | too many requests | request is too large | server stopped | unhealthy cluster
required revision has been compacted | required revision is a future revision | requested lease not found
invalid auth token | rpc not supported for learner | not capable | too many operations in txn request | raft proposal dropped
key not found | member not found | request cancelled | user name is empty | cluster ID mismatch | not enough started members
database is locked | database table is locked | database is closed | sql: | pq: | driver: bad connection | SQLSTATE | sqlite
sqlite3 | dqlite | exec (try: {n}) | query (try: {n}) | Error {n}: | Error {n} (HY000): | Error {n} (40001):
Deadlock found when trying to get lock | Lock wait timeout exceeded | try restarting transaction | too many connections
sorry, too many clients already | deadlock detected | the database system is starting up | the database system is shutting down
`);

const OF_KUBERNETES = phrasesIn(`
Internal error occurred | Internal Server Error | Service Unavailable | Bad Gateway | Gateway Timeout | Unauthorized | Forbidden
HTTP {n} | failed open | panic-reason | other errors | error text dropped
failed calling webhook "{quotedWebhook}" | failed to call webhook | received invalid webhook response | invalid webhook response
admission webhook "{quotedWebhook}" denied the request | denied the request | without explanation
conversion webhook for {resource} failed | conversion webhook for | error trying to reach service | error dialing backend
no endpoints available for service "{quotedName}" | no endpoints available | service "{quotedName}" not found | No agent available
an error on the server | has prevented the request from succeeding
the server is currently unable to handle the request | the server has asked for the client to provide credentials
the server was unable to return a response in the time allotted | but may still be processing the request
the server is currently unable to handle the request ({verb} {resource} {name})
the server is currently unable to handle the request ({verb} {resource})
but may still be processing the request ({verb} {resource} {name}) | but may still be processing the request ({verb} {resource})
the server could not find the requested resource | the server has received too many requests and has asked us to try again later
Too many requests, please try again later | storage is (re)initializing | apiserver is shutting down
request did not complete within requested timeout | request did not complete within the allotted timeout
timed out waiting for the condition | Too large resource version | too old resource version
namespaces "{namespace}" not found | namespaces "{namespace}" already exists | namespaces "{namespace}" is forbidden
nodes "{address}" not found | nodes "{address}" already exists | nodes "{address}" is forbidden | serviceaccount "{quotedUser}" not found
Operation cannot be fulfilled on nodes "{address}" | Operation cannot be fulfilled on namespaces "{namespace}"
{resource} "{quotedName}" not found | {resource} "{quotedName}" already exists | {resource} "{quotedName}" is forbidden
{resource} "{quotedName}" is invalid | {resource} is forbidden | not found | already exists
Operation cannot be fulfilled on {resource} "{quotedName}" | the object has been modified
please apply your changes to the latest version and try again | StorageError | invalid object | Precondition failed
User "{quotedUser}" cannot {verb} resource "{resource}" in API group "{group}" | User "{quotedUser}" cannot {verb} path "{path}"
User "{quotedUser}" | in the namespace "{namespace}" | at the cluster scope | exceeded quota | failed quota
unable to create new content in namespace {namespace} because it is being terminated
Cannot evict pod as it would violate the pod's disruption budget
invalid bearer token | token has expired | service account token has expired | service account token has been invalidated
verifying certificate | oidc: | verify token | token is expired | authenticator not initialized
client rate limiter Wait returned an error | rate: Wait(n=1) would exceed context deadline
unable to retrieve the complete list of server APIs | complete list of server APIs | {groupVersion}/{apiVersion}
Address is not allowed | proxy error from {address} while dialing {address}, code {n}: {n} | Authorization error
unable to transform key | no matching prefix found | failed to encrypt DEK | failed to decrypt DEK | failed to encrypt data | failed to decrypt data
Request entity too large | limit is {n} | not yet ready to handle request | The resourceVersion for the provided list is too old
The provided continue parameter is too old to display a consistent list result | Too large resource version: {n}, current: {n}
resource quota evaluation timed out | status unknown for quota | failed to allocate a serviceIP | failed to allocate a nodePort | range is full
provided IP is already allocated | provided port is already allocated | violates PodSecurity | error looking up service account
ValidatingAdmissionPolicy '{name}' with binding '{name}' denied request | this namespace may not be deleted | is not allowed to modify
error executing command in container | request to convert CR from an invalid group/version | unable to upgrade connection
field is immutable | Invalid value | Required value | Unsupported value | Apply failed with {n} conflict | Apply failed with {n} conflicts
stale GroupVersion discovery | error creating storage factory | unable to initialize roles
`);

const OF_KUBECTL = phrasesIn(`
Unable to connect to the server | The connection to the server {address} was refused | did you specify the right host or port?
You must be logged in to the server | getting credentials | exec: executable {name} not found | exec: executable {name} failed with exit code {n}
context "{cluster}" does not exist | Error from server | InternalError | ServiceUnavailable | BadRequest | error loading config file "{file}"
`);

export const ERRORS = [...OF_GO, ...OF_GRPC, ...OF_STORES, ...OF_KUBERNETES, ...OF_KUBECTL];
