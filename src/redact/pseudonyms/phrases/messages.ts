// The messages in signals/, and klogtrace's own words for a request or an observation. A test reads every row's sample.

import { phrasesIn } from './lines.ts';

/** The fields that a quote keeps. */
const OF_NOTES = phrasesIn(`
took= | time spent= | exceeded-duration= | duration= | delay= | method= | method="{verb}" | newStatus= | alarm= | memberID:{member}
name="{apiService}" | name="{quotedLog}" | name="Compact" | lock="{nameInNamespace}" | peer-id="{member}" | remote-peer-id="{member}"
path="{path}" | path="{file}" | response type= | alarm: | NOSPACE | CORRUPT
/etcdserverpb.KV/Range | /etcdserverpb.KV/Txn | /etcdserverpb.KV/Put | /etcdserverpb.KV/DeleteRange | /etcdserverpb.KV/Compact
/etcdserverpb.Lease/LeaseGrant | /etcdserverpb.Maintenance/Status
`);

const OF_ETCD = phrasesIn(`
slow fdatasync | sync duration of | expected less than
leader failed to send out heartbeat on time | failed to send out heartbeat | failed to send out heartbeat on time
exceeded the {duration} timeout for {duration}, to {member} | exceeded the {duration} timeout for
took too long | leader is overloaded likely from slow disk | waiting for ReadIndex response took too long, retrying
timed out waiting for read index response | local node might have slow network | apply request took too long | request stats
read-only range request | request "…" | failed to apply request | with result | took ({duration}) | to execute | err is
raft.node: {member} lost leader {member} at term {n} | raft.node: {member} elected leader {member} at term {n}
raft.node: {member} changed leader from {member} to {member} at term {n} | {member} became leader at term {n}
{member} is starting a new election at term {n} | {member} stepped down to follower since quorum is not active
{member} [term {n}] starts to transfer leadership to {member}
{member} [term {n}] received MsgTimeoutNow from {member} and starts an election to get leadership
failed to publish local member to cluster through raft | published local member to cluster through raft
rejected connection | rejected connection on client endpoint | rejected connection on peer endpoint | rejected connection from
peer became inactive | peer {member} became inactive | peer became active | peer {member} became active | message send to peer failed
failed to read {member} on stream | failed to write {member} on stream | failed to dial {member} on stream
failed to read {member} on stream Message | failed to write {member} on stream Message | failed to dial {member} on stream Message
MsgApp v2 | prober detected unhealthy status | health check for peer {member} could not connect
dropped internal Raft message since sending buffer is full | dropped Raft message since sending buffer is full | overloaded network
alarm raised | alarm NOSPACE raised by peer {member} | alarm CORRUPT raised by peer {member} | serving /health false due to an alarm
applying raft message exceeded backend quota | message exceeded backend quota | raising alarm
Detected compaction hash mismatch | found hash mismatch | found different hash values from remote peer | failed compaction hash check
starting defragment | starting to defragment the storage backend | defragmenting | defragmented | finished defragment
finished defragmenting directory | finished defragmenting the storage backend | failed to defragment
starting an etcd server | etcd Version: {version} | ready to serve client requests | received signal | shutting down
received terminated signal | received interrupt signal | failed to save Raft hard state and entries
tocommit({n}) is out of range [lastIndex({n})]. Was the raft log corrupted, truncated, or lost?
Slow SQL | started: | total time: | m=+{n}.{n} | error in txn | error while range on | Failed to ping database connection
Failed to list latest changes
`);

const OF_API_SERVER = phrasesIn(`
Version: {version} | Serving securely on {address} | Shutting down kubernetes service endpoint reconciler
PostStartHook "{check}" failed | Error creating leases | Unable to create storage backend | command failed
apiserver received an error that is not an metav1.Status | apiserver was unable to write a JSON response | apiserver panic'd
apiserver panic'd on | Post-timeout activity | time-elapsed | result: | Error in audit plugin 'log' affecting {n} audit events
retrying of unary invoker failed | watch chan error | core] | Channel #{n} SubChannel #{n} | Reconnecting
grpc: addrConn.createTransport failed to connect to | grpc: addrConn.createTransport failed to connect to {{ipAddress}
Addr: "{address}" | Addr": "{address}" | ServerName: "{address}" | ServerName": "{address}"
cacher ({resource}): unexpected ListAndWatch error | reinitializing
Failed calling webhook, failing closed {webhook} | Failed calling webhook, failing open {webhook}
Panic calling webhook, failing open {webhook} | Context canceled when calling webhook {webhook}
{apiService} failed with: failing or missing response from | failing or missing response from | bad status from {url}: {n}
loading OpenAPI spec for "{apiService}" failed with | failed to retrieve openAPI spec | http error | ResponseCode: {n}
changing APIService availability | FailedDiscoveryCheck | MissingEndpoints | EndpointsNotFound | ServiceNotFound
Unable to authenticate the request | Failed to make webhook authenticator request | Failed to make webhook authorizer request
`);

/** A quote begins at its marker, and some of those lack the first letter, which may be a capital. */
const OF_CLIENTS = phrasesIn(`
Failed to update lock | Failed to update lock optimistically | Failed to update lock optimitically | falling back to slow path
Failed to update lease | Failed to update lease optimistically | ailed to update lease | ailed to ensure lease exists, will retry in
error retrieving resource lock {nameInNamespace} | Error retrieving lease lock
failed to renew lease {nameInNamespace} | Failed to renew lease | leaderelection lost | leader election lost
successfully acquired lease {nameInNamespace} | Successfully acquired lease
Throttling request took | Waited for {duration} due to client-side throttling | not priority and fairness | request:
Waited before sending request | client-side throttling | failed to list {resource}: | ailed to list {resource}: | Failed to watch {resource}:
`);

const OWN = phrasesIn(`
{verb} {path} by {sender} got {n} | got {n} | after {duration} | verb="{verb}" URI="{path}" | resp={n} | HTTP | Trace "{operation}" | Trace[{n}]: "{operation}" | trace[{n}]
the first response after the silence | a request that arrived, and has no answer in this log
{n} of {n} call | {n} of {n} calls | {n} of {n} request | {n} of {n} requests | to etcd | to the webhook {webhook} | at the priority level {name}
failed closed | took over {duration} | waited over {duration} | got a 429 | got a 5xx | the APIService {apiService} is not available
the check {check} fails in /readyz | the lease {nameInNamespace} has expired | is not available | fails in /readyz | has expired
endpoints for service/{name} in "{namespace}" have no addresses | cannot find endpoints for service/{name} in "{namespace}"
service/{name} in "{namespace}" is not present | with port name | OOMKilled | exit code {n}
apiserver_admission_webhook_admission_duration_seconds | apiserver_admission_webhook_fail_open_count
apiserver_admission_webhook_rejection_count | apiserver_flowcontrol_rejected_requests_total
apiserver_flowcontrol_request_wait_duration_seconds | apiserver_request_duration_seconds | apiserver_request_total
etcd_request_duration_seconds | etcd_request_errors_total | aggregator_unavailable_apiservice
`);

export const MESSAGES = [...OF_NOTES, ...OF_ETCD, ...OF_API_SERVER, ...OF_CLIENTS, ...OWN];
