import { Injectable } from '@nestjs/common';
import type { Transaction } from '../database/database';
import { Locations } from './locations';
import { PublishedServices } from './published-services';

interface ServiceName {
  tenant: string;
  service: string;
}

/** How a change reaches the nodes: staged in its own transaction, delivered after the commit. */
@Injectable()
export class Publisher {
  constructor(
    private readonly services: PublishedServices,
    private readonly locations: Locations,
  ) {}

  stage(tx: Transaction, live: ServiceName & { version: number; document: object }): Promise<void> {
    return this.services.write(tx, live);
  }

  stageRetirement(tx: Transaction, retired: ServiceName): Promise<void> {
    return this.services.write(tx, { ...retired, version: null, document: null });
  }

  /** Only hastens what the next sync of each location would do, so a crash before it loses nothing. */
  async deliver(): Promise<void> {
    await Promise.all(this.locations.all.map((location) => location.deliverServices()));
  }

  async deliverCustomers(): Promise<void> {
    await Promise.all(this.locations.all.map((location) => location.deliverCustomers()));
  }
}
