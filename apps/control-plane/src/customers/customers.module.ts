import { Module } from '@nestjs/common';
import { AuditLogModule } from '../audit/audit-log.module';
import { PublishingModule } from '../publishing/publishing.module';
import { VersionsModule } from '../versions/versions.module';
import { BlocksService } from './blocks.service';
import { CallersService } from './callers.service';
import { CustomersController } from './customers.controller';
import { Expiry } from './expiry';
import { ImportsService } from './imports.service';
import { RecordWriter } from './record-writer';

@Module({
  imports: [AuditLogModule, PublishingModule, VersionsModule],
  controllers: [CustomersController],
  providers: [BlocksService, CallersService, Expiry, ImportsService, RecordWriter],
})
export class CustomersModule {}
