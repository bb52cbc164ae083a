<mujoco model="human">
 <!-- Dimensions, densities and finger ranges are those of InterMimic's humanoid (Xu et al., CVPR 2025). -->
 <worldbody>
  <body name="Pelvis" pos="0 0 0">
   <freejoint name="Pelvis"/>
   <geom type="sphere" size="0.1056" pos="0 0 0" density="4630"/>
   <body name="L_Hip" pos="-0.0111 0.0758 -0.0952">
    <joint name="L_Hip" type="ball"/>
    <geom type="capsule" size="0.059" fromto="-0.0049 0.0044 -0.0778 -0.0195 0.0175 -0.3112" density="2041"/>
    <body name="L_Knee" pos="-0.0244 0.0218 -0.389">
     <joint name="L_Knee" type="ball"/>
     <geom type="capsule" size="0.0564" fromto="-0.0042 -0.0018 -0.0811 -0.0167 -0.0071 -0.3246" density="1235"/>
     <body name="L_Ankle" pos="-0.0209 -0.0089 -0.4057">
      <joint name="L_Ankle" type="ball"/>
      <geom type="box" size="0.0909 0.0502 0.0216" pos="0.0566 0.0115 -0.0234" density="1000"/>
      <body name="L_Toe" pos="0.1133 0.0231 -0.0468">
       <joint name="L_Toe" type="ball"/>
       <geom type="box" size="0.0194 0.0493 0.0209" pos="0.0576 -0.0115 0.0227" density="1000"/>
      </body>
     </body>
    </body>
   </body>
   <body name="R_Hip" pos="-0.0128 -0.0753 -0.1017">
    <joint name="R_Hip" type="ball"/>
    <geom type="capsule" size="0.0588" fromto="-0.0035 -0.0051 -0.077 -0.014 -0.0203 -0.3079" density="2041"/>
    <body name="R_Knee" pos="-0.0175 -0.0254 -0.3849">
     <joint name="R_Knee" type="ball"/>
     <geom type="capsule" size="0.0564" fromto="-0.0035 0.0006 -0.0794 -0.0139 0.0026 -0.3175" density="1235"/>
     <body name="R_Ankle" pos="-0.0174 0.0032 -0.3968">
      <joint name="R_Ankle" type="ball"/>
      <geom type="box" size="0.0909 0.0502 0.0216" pos="0.0535 -0.0091 -0.025" density="1000"/>
      <body name="R_Toe" pos="0.1071 -0.0181 -0.05">
       <joint name="R_Toe" type="ball"/>
       <geom type="box" size="0.0194 0.0493 0.0209" pos="0.0545 0.0091 0.0243" density="1000"/>
      </body>
     </body>
    </body>
   </body>
   <body name="Torso" pos="-0.0311 -0.0057 0.111">
    <joint name="Torso" type="ball"/>
    <geom type="capsule" size="0.0817" fromto="-0.0054 0.0055 0.057 -0.0066 0.0067 0.0697" density="1100"/>
    <body name="Spine" pos="-0.012 0.0122 0.1267">
     <joint name="Spine" type="ball"/>
     <geom type="capsule" size="0.0686" fromto="0.0179 -0.0033 0.0207 0.0218 -0.004 0.0253" density="1100"/>
     <body name="Chest" pos="0.0397 -0.0073 0.046">
      <joint name="Chest" type="ball"/>
      <geom type="capsule" size="0.1145" fromto="-0.0173 -0.0012 0.0701 -0.0212 -0.0015 0.0857" density="1100"/>
      <body name="Neck" pos="-0.0552 -0.006 0.2172">
       <joint name="Neck" type="ball"/>
       <geom type="capsule" size="0.0437" fromto="0.0033 0.0019 0.0295 0.0132 0.0076 0.118" density="1000"/>
       <body name="Head" pos="0.0165 0.0095 0.1475">
        <joint name="Head" type="ball"/>
        <geom type="sphere" size="0.1054" pos="0 0 0" density="1000"/>
       </body>
      </body>
      <body name="L_Thorax" pos="-0.0266 0.0574 0.1273">
       <joint name="L_Thorax" type="ball"/>
       <geom type="capsule" size="0.0564" fromto="-0.0063 0.0186 0.0105 -0.025 0.0743 0.042" density="1000"/>
       <body name="L_Shoulder" pos="-0.0313 0.0928 0.0525">
        <joint name="L_Shoulder" type="ball"/>
        <geom type="capsule" size="0.0533" fromto="-0.0057 0.056 -0.0112 -0.0228 0.2241 -0.0448" density="1000"/>
        <body name="L_Elbow" pos="-0.0285 0.2802 -0.056">
         <joint name="L_Elbow" type="ball"/>
         <geom type="capsule" size="0.0418" fromto="0.0012 0.0473 0.0019 0.0047 0.1894 0.0075" density="1000"/>
         <body name="L_Wrist" pos="0.0059 0.2367 0.0094">
          <joint name="L_Wrist" type="ball"/>
          <geom type="box" size="0.0414 0.0444 0.0076" pos="-0.0022 0.0456 -0.0084" density="1000"/>
          <body name="L_Index1" pos="0.0212 0.107 -0.0141">
           <joint name="L_Index1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="L_Index1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="L_Index1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0093" fromto="0.0001 0.0061 -0.0021 0.0006 0.0246 -0.0082" density="1000"/>
           <body name="L_Index2" pos="0.0007 0.0307 -0.0103">
            <joint name="L_Index2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="L_Index2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="L_Index2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0076" fromto="-0.0004 0.0015 -0.0043 -0.0017 0.0059 -0.017" density="1000"/>
            <body name="L_Index3" pos="-0.0021 0.0074 -0.0213">
             <joint name="L_Index3_x" axis="1 0 0" range="-90 5.625"/>
             <joint name="L_Index3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="L_Index3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0067" fromto="0 0.0019 -0.0039 -0.0001 0.0075 -0.0154" density="1000"/>
            </body>
           </body>
          </body>
          <body name="L_Middle1" pos="-0.0028 0.1143 -0.0116">
           <joint name="L_Middle1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="L_Middle1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="L_Middle1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0096" fromto="-0.001 0.0054 -0.0029 -0.0039 0.0214 -0.0116" density="1000"/>
           <body name="L_Middle2" pos="-0.0048 0.0268 -0.0145">
            <joint name="L_Middle2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="L_Middle2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="L_Middle2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0071" fromto="-0.0004 0.0013 -0.0046 -0.0017 0.0051 -0.0184" density="1000"/>
            <body name="L_Middle3" pos="-0.0021 0.0063 -0.023">
             <joint name="L_Middle3_x" axis="1 0 0" range="-90 5.625"/>
             <joint name="L_Middle3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="L_Middle3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0064" fromto="0 0.0017 -0.0042 -0.0001 0.0067 -0.0168" density="1000"/>
            </body>
           </body>
          </body>
          <body name="L_Pinky1" pos="-0.0428 0.088 -0.0204">
           <joint name="L_Pinky1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="L_Pinky1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="L_Pinky1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0071" fromto="-0.0012 0.0024 -0.0028 -0.0047 0.0097 -0.011" density="1000"/>
           <body name="L_Pinky2" pos="-0.0058 0.0122 -0.0138">
            <joint name="L_Pinky2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="L_Pinky2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="L_Pinky2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0064" fromto="-0.0001 0.0008 -0.0037 -0.0005 0.0033 -0.0149" density="1000"/>
            <body name="L_Pinky3" pos="-0.0006 0.0042 -0.0186">
             <joint name="L_Pinky3_x" axis="1 0 0" range="-90 5.625"/>
             <joint name="L_Pinky3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="L_Pinky3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0051" fromto="0.0003 0.0012 -0.0033 0.0011 0.0049 -0.0133" density="1000"/>
            </body>
           </body>
          </body>
          <body name="L_Ring1" pos="-0.0267 0.1018 -0.0147">
           <joint name="L_Ring1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="L_Ring1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="L_Ring1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0082" fromto="-0.0005 0.0048 -0.0032 -0.0019 0.0191 -0.0126" density="1000"/>
           <body name="L_Ring2" pos="-0.0023 0.0239 -0.0158">
            <joint name="L_Ring2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="L_Ring2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="L_Ring2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0073" fromto="0.0001 0.0009 -0.0047 0.0003 0.0036 -0.0187" density="1000"/>
            <body name="L_Ring3" pos="0.0004 0.0045 -0.0234">
             <joint name="L_Ring3_x" axis="1 0 0" range="-90 5.625"/>
             <joint name="L_Ring3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="L_Ring3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0061" fromto="0.0005 0.0013 -0.0043 0.0019 0.0052 -0.0171" density="1000"/>
            </body>
           </body>
          </body>
          <body name="L_Thumb1" pos="0.0287 0.0444 -0.023">
           <joint name="L_Thumb1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="L_Thumb1_y" axis="0 1 0" range="-55.625 55.625"/>
           <joint name="L_Thumb1_z" axis="0 0 1" range="-55.625 55.625"/>
           <geom type="capsule" size="0.0123" fromto="0.0022 0.0044 -0.0035 0.0089 0.0176 -0.0139" density="1000"/>
           <body name="L_Thumb2" pos="0.0112 0.022 -0.0174">
            <joint name="L_Thumb2_x" axis="1 0 0" range="-5.625 5.625"/>
            <joint name="L_Thumb2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="L_Thumb2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0093" fromto="0.0011 0.0048 -0.0018 0.0044 0.0191 -0.0071" density="1000"/>
            <body name="L_Thumb3" pos="0.0055 0.0239 -0.0088">
             <joint name="L_Thumb3_x" axis="1 0 0" range="-90 5.625"/>
             <joint name="L_Thumb3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="L_Thumb3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0088" fromto="0.0015 0.0052 -0.0014 0.006 0.0207 -0.0055" density="1000"/>
            </body>
           </body>
          </body>
         </body>
        </body>
       </body>
      </body>
      <body name="R_Thorax" pos="-0.0337 -0.0595 0.1228">
       <joint name="R_Thorax" type="ball"/>
       <geom type="capsule" size="0.0576" fromto="-0.0048 -0.0201 0.011 -0.0192 -0.0804 0.0439" density="1000"/>
       <body name="R_Shoulder" pos="-0.024 -0.1005 0.0549">
        <joint name="R_Shoulder" type="ball"/>
        <geom type="capsule" size="0.0538" fromto="-0.0042 -0.0541 -0.0101 -0.0167 -0.2164 -0.0402" density="1000"/>
        <body name="R_Elbow" pos="-0.0208 -0.2705 -0.0503">
         <joint name="R_Elbow" type="ball"/>
         <geom type="capsule" size="0.042" fromto="-0.0008 -0.0474 0.001 -0.003 -0.1897 0.004" density="1000"/>
         <body name="R_Wrist" pos="-0.0038 -0.2372 0.005">
          <joint name="R_Wrist" type="ball"/>
          <geom type="box" size="0.0414 0.0416 0.0078" pos="-0.0014 -0.0449 -0.008" density="1000"/>
          <body name="R_Index1" pos="0.0229 -0.1057 -0.0132">
           <joint name="R_Index1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="R_Index1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="R_Index1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0093" fromto="0.0001 -0.0061 -0.0021 0.0006 -0.0246 -0.0082" density="1000"/>
           <body name="R_Index2" pos="0.0007 -0.0307 -0.0103">
            <joint name="R_Index2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="R_Index2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="R_Index2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0076" fromto="-0.0004 -0.0015 -0.0043 -0.0017 -0.0059 -0.017" density="1000"/>
            <body name="R_Index3" pos="-0.0021 -0.0074 -0.0213">
             <joint name="R_Index3_x" axis="1 0 0" range="-5.625 90"/>
             <joint name="R_Index3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="R_Index3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0068" fromto="0 -0.0011 -0.0039 -0.0001 -0.0043 -0.0154" density="1000"/>
            </body>
           </body>
          </body>
          <body name="R_Middle1" pos="-0.0011 -0.113 -0.0107">
           <joint name="R_Middle1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="R_Middle1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="R_Middle1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0096" fromto="-0.001 -0.0054 -0.0029 -0.0039 -0.0214 -0.0116" density="1000"/>
           <body name="R_Middle2" pos="-0.0048 -0.0268 -0.0145">
            <joint name="R_Middle2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="R_Middle2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="R_Middle2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0071" fromto="-0.0004 -0.0013 -0.0046 -0.0017 -0.0051 -0.0184" density="1000"/>
            <body name="R_Middle3" pos="-0.0021 -0.0063 -0.023">
             <joint name="R_Middle3_x" axis="1 0 0" range="-5.625 90"/>
             <joint name="R_Middle3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="R_Middle3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0064" fromto="0 -0.0009 -0.0042 -0.0001 -0.0035 -0.0168" density="1000"/>
            </body>
           </body>
          </body>
          <body name="R_Pinky1" pos="-0.0411 -0.0867 -0.0196">
           <joint name="R_Pinky1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="R_Pinky1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="R_Pinky1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0071" fromto="-0.0012 -0.0024 -0.0028 -0.0047 -0.0097 -0.011" density="1000"/>
           <body name="R_Pinky2" pos="-0.0058 -0.0122 -0.0138">
            <joint name="R_Pinky2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="R_Pinky2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="R_Pinky2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0064" fromto="-0.0001 -0.0008 -0.0037 -0.0005 -0.0033 -0.0149" density="1000"/>
            <body name="R_Pinky3" pos="-0.0006 -0.0042 -0.0186">
             <joint name="R_Pinky3_x" axis="1 0 0" range="-5.625 90"/>
             <joint name="R_Pinky3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="R_Pinky3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0052" fromto="0.0003 -0.0004 -0.0033 0.0011 -0.0017 -0.0133" density="1000"/>
            </body>
           </body>
          </body>
          <body name="R_Ring1" pos="-0.025 -0.1005 -0.0139">
           <joint name="R_Ring1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="R_Ring1_y" axis="0 1 0" range="-5.625 5.625"/>
           <joint name="R_Ring1_z" axis="0 0 1" range="-5.625 5.625"/>
           <geom type="capsule" size="0.0082" fromto="-0.0005 -0.0048 -0.0032 -0.0019 -0.0191 -0.0126" density="1000"/>
           <body name="R_Ring2" pos="-0.0023 -0.0238 -0.0158">
            <joint name="R_Ring2_x" axis="1 0 0" range="-55.625 55.625"/>
            <joint name="R_Ring2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="R_Ring2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0073" fromto="0.0001 -0.0009 -0.0047 0.0003 -0.0036 -0.0187" density="1000"/>
            <body name="R_Ring3" pos="0.0004 -0.0045 -0.0234">
             <joint name="R_Ring3_x" axis="1 0 0" range="-5.625 90"/>
             <joint name="R_Ring3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="R_Ring3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0061" fromto="0.0005 -0.0005 -0.0043 0.0019 -0.002 -0.0171" density="1000"/>
            </body>
           </body>
          </body>
          <body name="R_Thumb1" pos="0.0304 -0.043 -0.0222">
           <joint name="R_Thumb1_x" axis="1 0 0" range="-55.625 55.625"/>
           <joint name="R_Thumb1_y" axis="0 1 0" range="-55.625 55.625"/>
           <joint name="R_Thumb1_z" axis="0 0 1" range="-55.625 55.625"/>
           <geom type="capsule" size="0.0123" fromto="0.0022 -0.0044 -0.0035 0.0089 -0.0176 -0.0139" density="1000"/>
           <body name="R_Thumb2" pos="0.0112 -0.022 -0.0174">
            <joint name="R_Thumb2_x" axis="1 0 0" range="-5.625 5.625"/>
            <joint name="R_Thumb2_y" axis="0 1 0" range="-5.625 5.625"/>
            <joint name="R_Thumb2_z" axis="0 0 1" range="-5.625 5.625"/>
            <geom type="capsule" size="0.0093" fromto="0.0011 -0.0048 -0.0018 0.0044 -0.0191 -0.0071" density="1000"/>
            <body name="R_Thumb3" pos="0.0055 -0.0239 -0.0088">
             <joint name="R_Thumb3_x" axis="1 0 0" range="-5.625 90"/>
             <joint name="R_Thumb3_y" axis="0 1 0" range="-5.625 5.625"/>
             <joint name="R_Thumb3_z" axis="0 0 1" range="-5.625 5.625"/>
             <geom type="capsule" size="0.0091" fromto="0.0015 -0.0044 -0.0014 0.006 -0.0175 -0.0055" density="1000"/>
            </body>
           </body>
          </body>
         </body>
        </body>
       </body>
      </body>
     </body>
    </body>
   </body>
  </body>
 </worldbody>
</mujoco>
