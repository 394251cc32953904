# Envoy asks Weir's rate limit service about each request.
static_resources:
  listeners:
    - address:
        socket_address: { address: 127.0.0.1, port_value: 8000 }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: shop
                # Without this, Envoy takes the client's word for its address.
                use_remote_address: true
                # Behind load balancers, how many of them add to X-Forwarded-For. At 0, all of their clients count as
                # one. Above 0, clients must not be able to reach Envoy directly.
                xff_num_trusted_hops: 0
                route_config:
                  virtual_hosts:
                    - name: shop
                      domains: ['*']
                      routes:
                        - match: { prefix: / }
                          route: { cluster: shop }
                      rate_limits:
                        - actions:
                            - remote_address: {}
                            - request_headers: { header_name: ':method', descriptor_key: method }
                            - request_headers: { header_name: ':path', descriptor_key: path }
                            # Weir sees only the headers that are listed here. Add any other that your rules or
                            # `identity` name. Without skip_if_absent, a request that lacks one would not be checked.
                            - request_headers:
                                header_name: x-api-key
                                descriptor_key: header:x-api-key
                                skip_if_absent: true
                            - request_headers:
                                header_name: authorization
                                descriptor_key: header:authorization
                                skip_if_absent: true
                            # For `corsOrigins`, and to tell preflights from other requests.
                            - request_headers:
                                header_name: origin
                                descriptor_key: header:origin
                                skip_if_absent: true
                            - request_headers:
                                header_name: access-control-request-method
                                descriptor_key: header:access-control-request-method
                                skip_if_absent: true
                http_filters:
                  - name: envoy.filters.http.ratelimit
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
                      domain: shop
                      # With a leaky-bucket rule, raise this above its maxWait.
                      timeout: 0.3s
                      # Weir fails a call on purpose where a rule says `onStoreFailure: deny`.
                      failure_mode_deny: true
                      status_on_error: { code: ServiceUnavailable }
                      rate_limit_service:
                        transport_api_version: V3
                        grpc_service:
                          envoy_grpc: { cluster_name: weir }
                          # With Weir on another machine:
                          # initial_metadata: [{ key: x-weir-token, value: the value of WEIR_CHECK_TOKEN }]
                  - name: envoy.filters.http.router
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: weir
      type: STRICT_DNS
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http2_protocol_options: {} }
      load_assignment:
        cluster_name: weir
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 8082 }
    - name: shop
      type: STRICT_DNS
      load_assignment:
        cluster_name: shop
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 9000 }
