// The objects that configure the API server itself, so that one bad edit can break a control plane.

const CONFIGURATION =
  /^\/apis\/(?:admissionregistration|apiregistration|apiextensions|flowcontrol\.apiserver)\.k8s\.io\/\w+\/\w+(?:\/[^/]+)?$/;
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

/** A write of a webhook configuration, admission policy, APIService, CRD, FlowSchema or priority level, but not its status. */
export function editsControlPlane(verb: string, path: string): boolean {
  return CONFIGURATION.test(path) && WRITES.has(verb);
}
