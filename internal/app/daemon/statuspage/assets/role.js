// This node's part in a bridge that a fleet runs.

import {visible} from './format.js';
import {problem} from './parts.js';
import {wording} from './words.js';

/** @typedef {{role?: 'active' | 'standby', owner?: string, cluster_error?: import('./view.js').Failure}} Role */

const w = wording({
  role: 'This node', owner: 'Bridged by', nobody: 'No node', unknown: 'Not known', roles: {active: 'Active', standby: 'Standby'},
  /** @type {(owner: string) => string} */
  standsBy: owner => `Standby; ${owner} bridges`,
  noOwner: 'Standby; no node bridges', noEtcd: 'etcd is out of reach', noLease: 'This node has no lease from etcd',
  /** @type {(why: string) => string} */
  cutOff: why => `${why}, so this node syncs only the first remote`,
}, {
  role: '本节点', owner: '桥接节点', nobody: '无', unknown: '未知', roles: {active: '主用', standby: '备用'},
  standsBy: owner => `备用，由 ${owner} 桥接`,
  noOwner: '备用，没有节点在桥接', noEtcd: '无法连接 etcd', noLease: '本节点没有 etcd 租约',
  cutOff: why => `${why}，因此本节点只同步第一个远端`,
});

/** @param {import('./view.js').Failure} failure */
const whyNoLease = ({code}) => code === 'unreachable' || code === 'timeout' ? w.noEtcd : w.noLease;

/** @type {(bundle: Role) => [string, string][]} */
export const roleFacts = ({role, owner, cluster_error}) =>
  role ? [[w.role, w.roles[role]], [w.owner, owner ? visible(owner) : cluster_error ? w.unknown : w.nobody]] : [];

/** @param {Role} bundle */
export function roleLine({role, owner, cluster_error}) {
  if (cluster_error) return whyNoLease(cluster_error);
  if (role === 'standby') return owner ? w.standsBy(visible(owner)) : w.noOwner;
  return role && w.roles[role];
}

/** @param {Role} bundle */
export const clusterProblem = ({cluster_error}) => cluster_error && problem(cluster_error, w.cutOff(whyNoLease(cluster_error)));
