import { serviceRoutes, type ServiceDetail, type StoredConfig } from '@weir/contracts';
import type { QuotaDocument } from '@weir/policy';
import { ControlPlaneError } from './client';
import type { ServiceConnection } from './connect';

/** The control plane stores only documents that it has checked. */
export function asDocument(config: StoredConfig): QuotaDocument {
  return config as QuotaDocument;
}

export async function findService({ client, params }: ServiceConnection): Promise<ServiceDetail | undefined> {
  try {
    return await client.call(serviceRoutes.getService, { params });
  } catch (error) {
    if (error instanceof ControlPlaneError && error.status === 404) return undefined;
    throw error;
  }
}
