// grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ...}. Err: connection error:
//   desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused"
// error retrieving resource lock kube-system/kube-scheduler: Get "https://192.0.2.1:6443/...": dial tcp ...

import { GRPC_DIAL, unreachedAddressOf } from '../../kubernetes/errors.ts';
import type { RecordKind } from '../kinds.ts';

/** The API server's other gRPC peers: a tracing backend and Konnectivity. */
const NOT_ETCD = /:(?:4317|8090|813[12])$/;

const LEADER_ELECTION = /rror retrieving (?:resource|lease) lock/;
/** A healthy API server can log this all day, of spare connections that it gave up itself. */
const CANCELLED = /^[^[]*\] \[core\] \[Channel [^[]*: operation was canceled"$/;

export const dialFailures: RecordKind = {
  markers: [GRPC_DIAL, 'rror retrieving'],
  skim: (line) => CANCELLED.test(line),
  read({ text }, { content }) {
    const peer = LEADER_ELECTION.test(text) ? 'api-server' : 'etcd';
    // A JSON line has the reason beside the message.
    const { err, error = err } = content?.record ?? {};
    const said = `${text} ${error ?? ''}`;
    const address = peer === 'api-server' || said.includes(GRPC_DIAL) ? unreachedAddressOf(said) : undefined;
    return address && !NOT_ETCD.test(address) ? { kind: 'dial-failure', peer, address } : undefined;
  },
};
