# Traefik asks Weir about each request, and relays a refusal as it is. Load this with the file provider.
#
# Behind a load balancer, put its addresses in Weir's WEIR_TRUSTED_PROXIES, and in Traefik's static configuration:
#   --entryPoints.web.forwardedHeaders.trustedIPs=192.0.2.0/24
# Otherwise all of its clients count as one.
http:
  routers:
    shop:
      rule: PathPrefix(`/`)
      middlewares: [weir-headers, weir]
      service: shop

  middlewares:
    weir-headers:
      headers:
        customRequestHeaders:
          # A balancer passes on what the client put in these. Once they are blank, Traefik fills them in.
          X-Forwarded-Method: ''
          X-Forwarded-Uri: ''
          X-Forwarded-Host: ''
          # Weir trusts the user header that it gets here. Set it from your own sign-in, never the client's.
          X-User-Id: ''
          # With Weir on another machine, send WEIR_CHECK_TOKEN, and add weir-hide-token after weir above:
          # X-Weir-Token: the value of WEIR_CHECK_TOKEN
    weir:
      forwardAuth:
        address: http://127.0.0.1:8081/v1/auth/shop
        # Passes on X-Forwarded-For, which the entry point keeps only from its trustedIPs.
        trustForwardHeader: true
    weir-hide-token:
      headers:
        customRequestHeaders:
          X-Weir-Token: ''

  services:
    shop:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:9000
