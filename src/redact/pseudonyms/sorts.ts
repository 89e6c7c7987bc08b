/** What a piece of text is, which decides how it is shown. */
export type Sort =
  | 'action'
  | 'address'
  | 'apiService'
  | 'apiVersion'
  | 'auditId'
  | 'check'
  | 'cluster'
  | 'file'
  | 'group'
  | 'id'
  | 'key'
  | 'listKey'
  | 'etcdKey'
  | 'etcdListKey'
  | 'member'
  | 'namespace'
  | 'object'
  | 'objectInNamespace'
  | 'path'
  | 'program'
  | 'resource'
  | 'subresource'
  | 'url'
  | 'user'
  | 'userAgent'
  | 'verb'
  | 'version'
  | 'webhook'
  // A program, or where the log has none, its address.
  | 'client'
  // A user, or where the log has none, a client.
  | 'sender'
  // A container or a unit, or else the file that stands for it.
  | 'service'
  // A writer, a server or an etcd member, by whichever name the logs have for it.
  | 'log'
  // The name of a block or a step, and any other words, such as an error's.
  | 'operation'
  | 'text';

export type Show = (sort: Sort, text: string) => string;

const NAMED_AFTER = new Map(
  Object.entries<Sort>({
    apiservices: 'apiService',
    csinodes: 'address',
    customresourcedefinitions: 'resource',
    masterleases: 'address',
    mutatingwebhookconfigurations: 'webhook',
    namespaces: 'namespace',
    nodes: 'address',
    validatingwebhookconfigurations: 'webhook',
  }),
);

/** Some objects are named after what they stand for, and must get the same pseudonym. */
export function sortOfObjectsIn(resource = ''): Sort {
  return NAMED_AFTER.get(resource) ?? 'object';
}
