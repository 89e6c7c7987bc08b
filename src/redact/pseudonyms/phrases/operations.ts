// The names of blocks and steps. They must include all that kubernetes/operations.ts gives a meaning.

import { phrasesIn } from './lines.ts';

const OF_HANDLERS = phrasesIn(`
{verb} | {verb} {path} | {type} | {loneWord} | {verb} {url} | Watch | WatchList | WatchServer.HandleHTTP | SerializeObject | step "
authentication | queue | authorization | before the handler
About to Get from storage | About to List from storage | About to apply patch | About to check admission control
About to convert to expected version | About to delete object from database | About to start writing response
About to store object in database | About to write a response | About to Encode | About to Get from underlying storage
Conversion done | Decoded delete options | Listing from storage done | Object deleted from database | Object stored in database
Recorded the audit event | Self-link added | Self-linking done | Transformed response object
limitedReadBody done | limitedReadBody succeeded | limitedReadBody failed
Write to database call failed | Write to database call finished | Write to database call succeeded
Write call failed | Write call finished | Write call succeeded | Writing http response done | {n} items | Writing initial events done
Call Audit Events webhook | Call conversion webhook | Call mutating webhook | Call validating webhook | Call | webhook
Request completed | configuration: {webhook} | webhook: {webhook} | resource: | subResource: | operation: | UID:
allocate dynamic ClusterIP | allocate static ClusterIP | allocate dynamic ClusterIP address | allocate static ClusterIP address
`);

const OF_STORAGE = phrasesIn(`
etcd3 | GuaranteedUpdate | GetToList | List(recursive=true) | List(recursive=false) | key={key} | resourceVersion= | limit: {n} | continue:
initial value restored | Retry value restored | Transaction prepared | Transaction committed
Encode succeeded | Encode failed | Decode succeeded | Decode failed | TransformToStorage succeeded | TransformToStorage failed
TransformFromStorage succeeded | TransformFromStorage failed | Get call succeeded | Get call failed
Txn call completed | Txn call failed | Txn call finished | Txn call succeeded
cacher | cacher.Get | cacher.GetList | cacher.GuaranteedUpdate | cacher.Watch | Ready | Resized result
watchCache fresh enough | watchCache locked acquired | Listed items from cache | Listed {n} items from cache
Filtered items | Filtered {n} items | getCurrentRV success | GetCurrentResourceVersion succeed
GetByKey success | GetByKey failed | ListKeys success | ListKeys fail | ListKeys failed | Got from underlying storage | SQL
`);

const OF_ETCD = phrasesIn(`
range | transaction | compact | compare | delete_range | linearizableReadLoop | process raft request
agreement among raft nodes before linearized reading | applied index is now lower than readState.Index | read index received
get authentication metadata | range keys from in-memory index tree | range keys from bolt db | count revisions from in-memory index tree
filter and sort the key-value pairs | assemble the response | check requests | marshal mvccpb.KeyValue | store kv pair into bolt db
attach lease to kv pair | get previous kv pair | get key's previous created_revision and leaseID | check and update compact revision
schedule compaction | physically apply compaction
`);

const OF_CLIENTS = phrasesIn(`
Reflector | Reflector {source} ListAndWatch | Reflector {source} WatchList | Reflector ListAndWatch | Reflector WatchList | Objects listed | Objects extracted
Resource version extracted | Resource version updated | SyncWith done | DeltaFIFO Pop Process | RealFIFO Pop Process
Scheduling | Scheduling {nameInNamespace} | Basic checks done | Snapshotting scheduler cache and node infos done
Computing predicates | Computing predicates done | Prioritizing | Prioritizing done | Selecting host
iptables ChainExists | iptables restore | iptables save | Calculate volume metrics | Calculate volume metrics of {name} for pod {nameInNamespace}
`);

export const OPERATIONS = [...OF_HANDLERS, ...OF_STORAGE, ...OF_ETCD, ...OF_CLIENTS];
