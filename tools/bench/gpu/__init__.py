"""The jobs of gpu_bench.py. They need PyTorch with CUDA."""
