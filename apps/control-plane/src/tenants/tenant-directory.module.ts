import { Module } from '@nestjs/common';
import { TenantDirectory } from './tenant-directory';

/** Apart from TenantsModule, which imports the features that need to look tenants up. */
@Module({ providers: [TenantDirectory], exports: [TenantDirectory] })
export class TenantDirectoryModule {}
