import { Module } from '@nestjs/common';
import { AuditLogModule } from '../audit/audit-log.module';
import { PublishingModule } from '../publishing/publishing.module';
import { VersionsModule } from '../versions/versions.module';
import { TenantsController } from './tenants.controller';
import { TenantsService } from './tenants.service';

@Module({
  imports: [AuditLogModule, PublishingModule, VersionsModule],
  controllers: [TenantsController],
  providers: [TenantsService],
})
export class TenantsModule {}
